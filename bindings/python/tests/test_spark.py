"""The shared cases on a local cluster with two executors."""

import os
import sys
from datetime import time
from decimal import Decimal

import pyarrow
import pytest
import rowmatch.spark
from pyspark.errors import PythonException
from pyspark.sql import SparkSession
from pyspark.sql.pandas.types import from_arrow_schema
from rowmatch import FrameError, Model


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spark")
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    session = (
        SparkSession.builder.master("local-cluster[2,1,1024]")
        .config(
            map={
                "spark.ui.enabled": False,
                "spark.ui.showConsoleProgress": False,
                "spark.task.maxFailures": 1,
                "spark.scheduler.minRegisteredResourcesRatio": 1.0,
                "spark.scheduler.maxRegisteredResourcesWaitingTime": "180s",
                "spark.sql.session.timeZone": "America/New_York",
                "spark.sql.warehouse.dir": str(folder),
            }
        )
        .getOrCreate()
    )
    yield session
    session.stop()


def test_the_shared_cases(spark, case):
    table = case.table()
    # Spark has no time of day by default, so its users keep text.
    text = [
        field.with_type(pyarrow.string()) if pyarrow.types.is_time(field.type) else field
        for field in table.schema
    ]
    table = table.cast(pyarrow.schema(text))
    schema = from_arrow_schema(table.schema, prefer_timestamp_ntz=True)
    frame = spark.createDataFrame(table, schema)
    joined = rowmatch.spark.apply(case.model, frame, select=case.select(), error_column="error")
    clocks = [name for name, kind in case.model.output.items() if kind.rstrip("?") == "time"]
    lines = [
        tuple(
            time.fromisoformat(value) if name in clocks and value else value
            for name, value in line.items()
        )
        for line in joined.toArrow().to_pylist()
    ]
    assert sorted(lines, key=lambda line: line[0]) == case.joined()


def test_each_worker_compiles_once(spark):
    model = Model(input={"id": "long"}, match={"table": [{"low": 50}], "when": "#id >= #ROW.low"})

    def report(batches):
        count = sum(batch.num_rows for batch in batches)
        cache = rowmatch.spark._compiled.cache_info()
        yield pyarrow.record_batch(
            {
                "executor": [os.getcwd()],
                "worker": [os.getpid()],
                "count": [count],
                "hits": [cache.hits],
                "misses": [cache.misses],
            }
        )

    def reports(frame):
        schema = "executor string, worker long, count long, hits long, misses long"
        return frame.mapInArrow(report, schema).collect()

    numbers = spark.range(1000, numPartitions=6)
    matched = rowmatch.spark.apply(model, numbers, only="matched")
    before = {it.worker: it for it in reports(numbers)}
    assert matched.count() == 950
    after = {it.worker: it for it in reports(numbers)}
    assert len({it.executor for it in after.values()}) == 2
    compiled = [it.misses - before[worker].misses for worker, it in after.items()]
    reused = [it.hits - before[worker].hits for worker, it in after.items()]
    assert max(compiled) == 1 and sum(compiled) + sum(reused) == 6


def test_columns_pass_through(spark, credit):
    frame = spark.sql("select 41 age, 790 score, 84000.10 income, map('a', 1) `b.c`, 'x' status")
    joined = rowmatch.spark.apply(credit, frame, id_column="rule")
    assert joined.schema.fields[:5] == frame.schema.fields
    assert joined.first().asDict() == {
        **frame.first().asDict(),
        "ROW.status": "approved",
        "limit": Decimal("21000.025"),
        "reason": "excellent score",
        "rule": 60,
    }


def test_failures(spark, credit):
    frame = spark.sql("select 41 age, 790 score, 84000.10 income")
    with pytest.raises(FrameError, match="there is no column `age`"):
        rowmatch.spark.apply(credit, frame.drop("age"))
    with pytest.raises(PythonException, match="choose another `decimal_scale`"):
        rowmatch.spark.apply(credit, frame, decimal_scale=2).collect()
    with pytest.raises(PythonException, match="the event {'age': None, .*field `age` is required"):
        rowmatch.spark.apply(credit, frame.selectExpr("int(null) age", "score", "income")).collect()
