package io.lake.replicate.sink;

import static java.util.Objects.requireNonNull;

import io.lake.flink.internal.sink.SinkOperator;
import io.lake.flink.internal.tables.OpenTable;
import io.lake.flink.internal.tables.TableSet;
import io.lake.replicate.model.Documents;
import io.lake.replicate.model.Message;
import io.lake.replicate.model.TableName;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.function.ThrowingRunnable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the replicas that fall to its subtask. It has no state, since each table's position is
 * committed with its rows. It commits at the barrier, before it acknowledges the checkpoint.
 */
public final class ReplicaOperator extends SinkOperator<Void>
    implements OneInputStreamOperator<Tuple3<String, String, byte[]>, Void> {
  private static final long serialVersionUID = 1L;
  private static final Logger LOG = LoggerFactory.getLogger(ReplicaOperator.class);

  private final ReplicaSettings settings;
  private final transient Map<String, ReplicaWriter> writers = new HashMap<>();
  private transient @Nullable TableSet tables;
  private long barriers;

  public ReplicaOperator(StreamOperatorParameters<Void> parameters, ReplicaSettings settings) {
    super(parameters);
    this.settings = settings;
  }

  @Override
  public void open() {
    tables =
        new TableSet(
            "lake replicate, Flink job " + environment().getJobID(),
            writeToken(0),
            spillDirectory());
  }

  @Override
  public void processElement(StreamRecord<Tuple3<String, String, byte[]>> element)
      throws Exception {
    Tuple3<String, String, byte[]> envelope = element.getValue();
    ReplicaWriter writer =
        writers.computeIfAbsent(
            envelope.f0,
            path ->
                new ReplicaWriter(
                    TableName.ofPath(path), settings, requireNonNull(tables), () -> ++barriers));
    reporting(() -> writer.accept(Documents.read(envelope.f1, Message.class), envelope.f2));
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpointId) throws Exception {
    reporting(() -> commit(false));
  }

  @Override
  public void finish() throws Exception {
    commit(true);
  }

  @Override
  public void close() throws Exception {
    if (tables != null) {
      tables.close();
    }
    super.close();
  }

  private void commit(boolean last) throws Exception {
    List<ReplicaWriter> streaming =
        writers.values().stream().filter(writer -> writer.streaming().isPresent()).toList();
    List<OpenTable> open =
        streaming.stream().map(writer -> writer.streaming().orElseThrow()).toList();
    long barrier = ++barriers;
    for (OpenTable table : open) {
      table.flush();
    }
    for (ReplicaWriter writer : streaming) {
      writer.seal(barrier);
    }
    requireNonNull(tables).commit(open, barrier, last);
    streaming.stream()
        .filter(writer -> last || writer.streaming().orElseThrow().isIdle())
        .forEach(ReplicaWriter::close);
  }

  /** The job restarts by itself, and the command would not show why. */
  private void reporting(ThrowingRunnable<Exception> step) throws Exception {
    try {
      step.run();
    } catch (Exception e) {
      if (!getContainingTask().isCanceled()) {
        LOG.warn(
            "Cannot write to {}: {}",
            settings.warehouse(),
            e instanceof IOException ? e.getMessage() : e.toString());
      }
      throw e;
    }
  }
}
