package io.lake.ingest;

import io.lake.LakeException;
import io.lake.ingest.input.RecordSource;
import io.lake.ingest.input.Records;
import io.lake.table.spi.location.TableLocation;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Either;

/** Where a run's records come from. */
interface Input {
  /** What the source sends on: a row and whether it left out columns, or a position by its name. */
  static TypeInformation<Either<Tuple2<RowData, Boolean>, Tuple2<String, String>>> itemType(
      IngestPlan plan) {
    return Types.EITHER(
        Types.TUPLE(plan.rowTypeInformation(), Types.BOOLEAN),
        Types.TUPLE(Types.STRING, Types.STRING));
  }

  /**
   * Opens the kind of input that the request names.
   *
   * @param positions how far the table has read its inputs
   */
  static Input of(IngestRequest request, Map<String, String> positions, Reporter reporter)
      throws IOException {
    if (request.source().isTopic()) {
      return new KafkaInput(request, positions, reporter);
    }
    if (request.source().location().isBlank()) {
      throw new LakeException("--source is empty. Give a file, a directory, a table or a topic.");
    }
    TableLocation location =
        new TableLocation(request.source().location(), request.table().settings());
    return TableInput.isTable(location)
        ? new TableInput(request, location)
        : new FilesInput(request, positions, reporter);
  }

  /** Records to infer a schema from, and to check before the job starts. */
  List<? extends RecordSource> samples();

  /** Whether it is known that there is nothing new to read. */
  default boolean isEmpty() {
    return false;
  }

  /** Positions that hold once any of this run's rows is committed. */
  default Map<String, String> remembered() {
    return Map.of();
  }

  /** Whether the records have the column {@link Records#DELETED}. */
  boolean marksDeletes();

  /** The request, with what the input knows about a new table where the user has not said. */
  default IngestRequest suggest(IngestRequest request) {
    return request;
  }

  /** Whatever is read before a checkpoint is followed by its position before that checkpoint. */
  DataStream<Either<Tuple2<RowData, Boolean>, Tuple2<String, String>>> read(
      StreamExecutionEnvironment flink, GrowingPlan.Seed seed);
}
