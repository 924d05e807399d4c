"""The kinds of job in the figures for plain Spark. The first shuffle of each counts, and one map task writes it."""

from collections.abc import Callable
from typing import NamedTuple

from pyspark.sql import SparkSession


class Kind(NamedTuple):
    # It sets the length of a block, which matters as much as what is in it.
    partitions: int
    run: Callable[[SparkSession, int], None]


def query(partitions: int, sql: str) -> Kind:
    def run(spark: SparkSession, partitions: int) -> None:
        spark.conf.set("spark.sql.shuffle.partitions", partitions)
        spark.sql(sql).write.format("noop").mode("append").save()

    return Kind(partitions, run)


def rows(partitions: int, key: str, sql: str) -> Kind:
    """As one side of a join is shuffled."""
    return query(partitions, f"select * from ({sql}) distribute by {key}")


def pickles(spark: SparkSession, partitions: int) -> None:
    flights = spark.table("flights").where("month = 1").rdd
    flights.map(lambda row: (row.flight, row.asDict())).partitionBy(partitions).count()


def java_objects(spark: SparkSession, partitions: int) -> None:
    # Python has no other way to an RDD that stays in the JVM.
    spark.table("flights").where("month = 1")._jdf.javaRDD().repartition(partitions).count()


def columns(template: str, count: int) -> str:
    return ", ".join(template.format(n=number) for number in range(count))


def vector(seed: str, length: int) -> str:
    """Floats that use all their digits, and are the same for the same seed."""
    return f"transform(sequence(1, {length}), n -> float((hash({seed}, n) / 4 + hash(n, {seed}) / 4) / 1e10))"


def uuid(seed: str) -> str:
    return f"regexp_replace(md5(string({seed})), '(.{{8}})(.{{4}})(.{{4}})(.{{4}})(.*)', '$1-$2-$3-$4-$5')"


WIDE_SALES = """
    select * from store_sales
    join item on ss_item_sk = i_item_sk
    left join store on ss_store_sk = s_store_sk
    left join date_dim on ss_sold_date_sk = d_date_sk
    left join promotion on ss_promo_sk = p_promo_sk
    where ss_ticket_number <= 1500"""

WORDS = "array_sort(array_distinct(transform(split(lower(text), '\\\\W+'), word -> pmod(hash(word), 262144))))"

KINDS = {
    "flat-decimal38": rows(
        8,
        "flight",
        """select flight, cast(air_time / 60 as decimal(38, 18)) hours, cast(distance * 0.17 as decimal(38, 18)) fare
        from flights""",
    ),
    "flat-distinct": query(
        200, "select dest, month, count(distinct tailnum), count(distinct flight) from flights group by 1, 2"
    ),
    "flat-flights": rows(200, "flight", "select * from flights"),
    "flat-sales": rows(48, "ss_item_sk", "select * from store_sales"),
    "flat-uuids": rows(
        50,
        "event",
        f"""select {uuid("id")} event, {uuid("-pmod(hash(id), 5000)")} user,
        1700000000000 + 37 * id + pmod(hash(id), 900) ts from range(0, 50000, 1, 1)""",
    ),
    "nested-collect-list": query(
        100, "select tailnum, month, collect_list(struct(day, dep_delay, dest)) from flights group by 1, 2"
    ),
    "nested-embeddings": rows(32, "id", f"select id, {vector('id', 384)} vec from range(0, 2500, 1, 1)"),
    "nested-joined-vectors": rows(
        8,
        "item",
        f"select *, {vector('item', 128)} vec from (select id, pmod(hash(id), 400) item from range(0, 10000, 1, 1))",
    ),
    "nested-maps": rows(
        16,
        "name",
        """select name, module, split(substring_index(text, '\\n', 1), ' ') summary,
        map('lines', size(split(text, '\\n')), 'characters', length(text)) counts from docstrings""",
    ),
    "nested-sparse-vectors": rows(
        4,
        "name",
        f"""select name, struct(0Y type, 262144 size, indices, transform(indices, n -> 1 / sqrt(size(indices))) values) v
        from (select name, {WORDS} indices from docstrings)""",
    ),
    "nested-struct": rows(200, "k", "select tailnum k, struct(*) event from flights"),
    "opaque-java-objects": Kind(8, java_objects),
    "opaque-percentiles": query(
        8, "select dest, month, carrier, percentile_approx(arr_delay, 0.5) from flights group by 1, 2, 3"
    ),
    "opaque-pickle": Kind(8, pickles),
    "small-flights": rows(1000, "flight", "select * from flights where month = 1"),
    "small-sales": rows(400, "ss_item_sk", WIDE_SALES),
    "small-survey": rows(2000, "SEQN", "select * from survey"),
    "text-docstrings": rows(8, "text", "select text from docstrings"),
    "text-docstrings-json": rows(8, "name", "select name, to_json(struct(*)) json from docstrings"),
    "text-flights-json": rows(
        32, "flight", "select flight, to_json(struct(*)) json from flights join planes using (tailnum) where month = 1"
    ),
    "text-hashes": rows(
        64,
        "sha256",
        "select sha2(o_comment, 256) sha256, md5(o_comment) md5, length(o_comment) size from orders where o_orderkey < 80000",
    ),
    "text-log-lines": rows(
        32,
        "flight",
        """select flight, format_string('%s %s flight %s%d left %s for %s, %s minutes late', string(time_hour),
        if(dep_delay > 30, 'WARN', 'INFO'), carrier, flight, origin, dest, string(dep_delay)) line
        from flights where month = 1""",
    ),
    "wide-mostly-null": rows(
        4,
        "id",
        f"select id, {columns('if(pmod(hash(id, {n}), 100) = 0, id % 1000, null) c{n}', 500)} from range(0, 2000, 1, 1)",
    ),
    "wide-sales": rows(32, "ss_item_sk", WIDE_SALES),
    "wide-sketches": query(
        16, "select dest, month, approx_count_distinct(tailnum, 0.02) from flights where day < 8 group by 1, 2"
    ),
    "wide-survey": rows(48, "SEQN", "select * from survey"),
}
