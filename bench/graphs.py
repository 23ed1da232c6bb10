#!/usr/bin/env python3
"""usage: bench/graphs.py EDGES [PYTHON]

Times whole processes of node2vec at p = q = 0.25 on two threads: w2v, and fastnode2vec and PecanPy
as that Python has them. The edges are `source target` lines.
"""

import sys

from timing import W2V, print_heading, print_row, run

PEERS = {
    "fastnode2vec": """
from fastnode2vec import Graph, Node2Vec
graph = Graph([line.split() for line in open(sys.argv[1])], directed=False, weighted=False)
Node2Vec(graph, dim=128, walk_length=80, window=10, p=0.25, q=0.25, workers=2).train(epochs=10)
""",
    "PecanPy": """
from pecanpy.pecanpy import SparseOTF
graph = SparseOTF(p=0.25, q=0.25, workers=2)
graph.read_edg(sys.argv[1], weighted=False, directed=False, delimiter=" ")
graph.embed()
""",
}


def main() -> None:
    edges, python = (*sys.argv[1:], sys.executable)[:2]
    options = ["--p", 0.25, "--q", 0.25, "--threads", 2, "--format", "binary", "-o", "/dev/null"]
    ours = run(W2V, "train", edges, "--graph", *options).seconds
    print_heading("Tool", "Seconds", "w2v is faster by")
    print_row("w2v", f"{ours:.2f}", "")
    for name, program in PEERS.items():
        seconds = run(python, "-c", "import sys" + program, edges).seconds
        print_row(name, f"{seconds:.1f}", f"{seconds / ours:.1f}")


if __name__ == "__main__":
    main()
