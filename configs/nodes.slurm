#!/bin/bash
# sbatch configs/nodes.slurm CORPUS MODEL.safetensors [OPTION]...
# One rank for each GPU, until the job is done. Every node must see the corpus and the model's folder.
#SBATCH --job-name=w2v
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --mem=128G
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=USR1@120

corpus=$1 model=$2
shift 2
# --wait ends the job if a rank dies. --kill-on-bad-exit would also kill the ranks that are a moment
# later to exit with 75, and srun would then give 137.
srun --mpi=pmix --kill-on-bad-exit=0 --wait=60 --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
    w2v train "$corpus" -o "$model" --checkpoint "${model%.*}.checkpoint.safetensors" "$@"
code=$?
# A job that was cancelled also stops with 75, but is no longer running.
if [ "$code" -eq 75 ] && [ "$(squeue -h -j "$SLURM_JOB_ID" -o %T)" = RUNNING ]; then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$code"
