#!/bin/bash
# sbatch configs/train.slurm CORPUS MODEL.safetensors [OPTION]...
# Trains until it is done, across any number of time limits and pre-emptions.
#SBATCH --job-name=w2v
#SBATCH --gpus=1
#SBATCH --cpus-per-task=8
#SBATCH --mem=64G
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@120

corpus=$1 model=$2
shift 2
w2v train "$corpus" -o "$model" --checkpoint "${model%.*}.checkpoint.safetensors" "$@" &
job=$!
trap 'kill -USR1 "$job"' USR1 TERM

# A trapped signal ends `wait` early, while the checkpoint is still being written.
while kill -0 "$job" 2>/dev/null; do wait "$job"; done
wait "$job"
code=$?
# A job that was cancelled also stops with 75, but is no longer running.
if [ "$code" -eq 75 ] && [ "$(squeue -h -j "$SLURM_JOB_ID" -o %T)" = RUNNING ]; then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$code"
