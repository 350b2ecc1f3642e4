"""Applies the offers table to a Spark DataFrame. `spark-submit` runs it on a cluster."""

from pathlib import Path

import rowmatch.spark
from pyspark.sql import SparkSession

model = rowmatch.Model.load(Path(__file__).parent.parent / "offers" / "model.toml")
spark = SparkSession.builder.getOrCreate()
clients = spark.createDataFrame(
    [(1, 45, "Male", True), (2, 25, "Female", False), (3, None, "Male", False)],
    "id int, age int, gender string, isBigSpender boolean",
)
offers = rowmatch.spark.apply(
    model, clients, select=["id", "RecommendedPlan"], error_column="error"
)
offers.show(truncate=False)
