package ai.rapids.cudf;

/** The doubles never parse a record's body, and so need no types. */
public final class Schema {}
