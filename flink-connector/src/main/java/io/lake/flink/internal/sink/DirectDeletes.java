package io.lake.flink.internal.sink;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.flink.table.data.RowData;

/**
 * Passes deletes straight to a table's encoder from an earlier operator of its chain. The operators
 * between may filter on columns that a delete lacks, or feed other sinks too. A chain has one
 * thread, so the deletes stay in order with the rows.
 */
public final class DirectDeletes {
  private static final ThreadLocal<Map<String, Consumer<RowData>>> ENCODERS =
      ThreadLocal.withInitial(HashMap::new);

  private DirectDeletes() {}

  /** Does nothing if the encoder with this uid is in another task. */
  public static void send(String encoder, RowData delete) {
    Consumer<RowData> receiver = ENCODERS.get().get(encoder);
    if (receiver != null) {
      receiver.accept(delete);
    }
  }

  static void receive(String encoder, Consumer<RowData> receiver) {
    ENCODERS.get().put(encoder, receiver);
  }

  static void stopReceiving(String encoder) {
    ENCODERS.get().remove(encoder);
  }
}
