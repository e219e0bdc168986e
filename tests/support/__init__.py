from pathlib import Path

ROOT = Path(__file__).parents[2]
NAMES = ["O'Brien <b>", "=1+1", "$name", "Müller", "山田", 'A, "B" & C']
