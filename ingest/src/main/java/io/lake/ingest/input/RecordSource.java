package io.lake.ingest.input;

import io.lake.table.spi.common.Threads;
import java.io.IOException;
import java.util.List;

/** Records that can be read from their start. {@code toString} names them in messages. */
public interface RecordSource {
  Records open(InputSettings settings) throws IOException;

  /** Shows each source's records to a reader, in order. */
  static void readAll(
      List<? extends RecordSource> sources,
      InputSettings settings,
      Threads.IoConsumer<Records> reader)
      throws IOException {
    for (RecordSource source : sources) {
      try (Records records = source.open(settings)) {
        reader.accept(records);
      }
    }
  }
}
