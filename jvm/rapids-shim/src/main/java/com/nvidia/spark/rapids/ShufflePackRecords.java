package com.nvidia.spark.rapids;

import ai.rapids.cudf.HostMemoryBuffer;
import com.nvidia.spark.rapids.jni.kudo.KudoTableHeader;
import java.io.IOException;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * What RAPIDS' classes call for a Kudo record in host memory, once {@code
 * dev.shufflepack.spark.EnvelopeChanges} has changed them. For a plain record, each does what the
 * code that it replaces did.
 */
public final class ShufflePackRecords {
  private ShufflePackRecords() {}

  /** In place of {@code record.getLength}, where that is added to the exchange's data size. */
  public static long plainBytes(HostMemoryBuffer record) {
    return ShufflePackEnvelopeBridge.plainBytes(record);
  }

  /** In place of the serializer's test of a column's class, which drops the rows of any other. */
  public static boolean requireRecord(Object column) {
    if (!(column instanceof SlicedSerializedColumnVector)) {
      throw new IllegalStateException(
          "shufflepack stops a task whose rows RAPIDS would drop: they were not partitioned in the"
              + " Kudo write mode that the query was planned for. Do not change that mode in a"
              + " session");
    }
    return true;
  }

  /** In place of {@code SpillableKudoTable.apply}. */
  public static SpillableKudoTable received(
      SpillableKudoTable$ stock, KudoTableHeader header, HostMemoryBuffer body) throws IOException {
    return ShufflePackEnvelope.wrap(header, body);
  }

  /** In place of {@code record.length}, where that stands for the host memory that it holds. */
  public static long storedBytes(SpillableKudoTable record) {
    return ShufflePackEnvelope.asStored(record).length();
  }

  /** In place of {@code SpillableHostConcatResult.from}. */
  public static SpillableHostConcatResult probed(
      SpillableHostConcatResult$ stock, ColumnarBatch batch) {
    if (batch.numCols() == 1 && batch.column(0) instanceof KudoSerializedTableColumn) {
      SpillableKudoTable record =
          ((KudoSerializedTableColumn) batch.column(0)).spillableKudoTable();
      if (record instanceof ShufflePackEnvelope) {
        return new ShufflePackProbedEnvelope(ShufflePackEnvelope.asStored(record), record.length());
      }
    }
    return stock.from(batch);
  }
}
