# shellcheck shell=bash
# Sourced after tools.sh by the scripts that run PySpark.

# use_pyspark NAME: puts the Spark of scripts/requirements/NAME.txt first, whatever other this machine is set up for.
use_pyspark() {
    python_tools "$1"
    PATH=$PWD/.tools/$1/bin:$PATH
    unset SPARK_HOME SPARK_CONF_DIR SPARK_LOCAL_DIRS HADOOP_CONF_DIR PYSPARK_PYTHON PYSPARK_DRIVER_PYTHON
    export SPARK_LOCAL_IP=127.0.0.1
}

# local_spark_submit FOLDER ARGUMENT...: runs Spark on this machine alone, with its files in FOLDER, and shows its log
# only if it fails.
local_spark_submit() {
    command spark-submit --master 'local[*]' --driver-memory 2g \
        --conf spark.local.dir="$1/local" \
        --conf spark.sql.warehouse.dir="$1/warehouse" \
        --conf spark.driver.host=127.0.0.1 \
        --conf spark.ui.enabled=false \
        "${@:2}" >"$1/spark.log" 2>&1 || { tail -n 40 "$1/spark.log" >&2; return 1; }
}
