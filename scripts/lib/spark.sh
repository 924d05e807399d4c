# shellcheck shell=bash
# Sourced after tools.sh by the scripts that run PySpark.

# use_pyspark NAME: puts the Spark of scripts/requirements/NAME.txt first, whatever other this machine is set up for.
use_pyspark() {
    python_tools "$1"
    PATH=$PWD/.tools/$1/bin:$PATH
    unset SPARK_HOME SPARK_CONF_DIR SPARK_LOCAL_DIRS HADOOP_CONF_DIR PYSPARK_PYTHON PYSPARK_DRIVER_PYTHON
    export SPARK_LOCAL_IP=127.0.0.1
}
