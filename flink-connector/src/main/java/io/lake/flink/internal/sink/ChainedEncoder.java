package io.lake.flink.internal.sink;

import io.lake.table.spi.commit.CommitSession;
import io.lake.table.spi.location.TableLocation;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.avro.Schema;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

/**
 * A table's encoder, as an earlier operator of its chain calls it directly. A chain has one thread,
 * so the calls stay in order with the rows.
 */
public abstract class ChainedEncoder {
  private static final ThreadLocal<Map<String, ChainedEncoder>> OF_TASK =
      ThreadLocal.withInitial(HashMap::new);

  ChainedEncoder() {}

  /** Empty if the encoder with this uid is in another task. */
  public static Optional<ChainedEncoder> find(String uid) {
    return Optional.ofNullable(OF_TASK.get().get(uid));
  }

  /** The same for a sink whose uids follow from its table's path. */
  public static Optional<ChainedEncoder> find(TableLocation table) {
    return find(SinkSettings.uidPrefixOf(table) + ":encode");
  }

  /**
   * Takes a delete past the operators between, which may filter on columns that it lacks, or feed
   * other sinks too.
   */
  public abstract void delete(RowData row);

  /** That of the rows which the job was planned with. */
  public abstract Schema plannedSchema();

  /** Adds columns to the table and widens its types, waiting for any merge that is in the way. */
  public abstract CommitSession.Growth grow(Schema from, Schema to) throws IOException;

  /**
   * Says that the next rows are of another type than the job was planned with. No operator between
   * may copy them.
   *
   * @param schema the same type, with columns as the table has them or once had them
   */
  public abstract void expectRowsOf(RowType type, Schema schema) throws IOException;

  final void register(String uid) {
    OF_TASK.get().put(uid, this);
  }

  static void unregister(String uid) {
    OF_TASK.get().remove(uid);
  }
}
