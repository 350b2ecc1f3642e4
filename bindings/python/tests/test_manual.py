"""The manual's samples and the examples run."""

import os
import re
import subprocess
import sys
from pathlib import Path


def test_the_manual(examples, monkeypatch):
    monkeypatch.chdir(examples.parent)
    manual = Path("docs/python.md").read_text(encoding="utf-8")
    samples = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    assert samples
    subprocess.run([sys.executable, "-c", "\n".join(samples)], check=True)


def run(script, folder):
    local = {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1", "PYTHONUTF8": "1"}
    return subprocess.check_output(
        [sys.executable, script], cwd=folder, env=os.environ | local, encoding="utf-8"
    )


def test_the_offers_example(examples, tmp_path):
    assert run(examples / "python" / "offers.py", tmp_path).startswith("Premium\n")


def test_the_streams_example(examples, tmp_path):
    shown = run(examples / "python" / "offers_in_streams.py", tmp_path).splitlines()
    assert [line.split(":")[0] for line in shown] == ["Polars", "PyArrow", "DuckDB", "SQL"]
    assert all("C-1001 Premium" in line for line in shown)


def test_the_spark_example(examples, tmp_path):
    shown = run(examples / "python" / "offers_on_spark.py", tmp_path)
    assert "Premium" in shown and "field `age` is required" in shown
