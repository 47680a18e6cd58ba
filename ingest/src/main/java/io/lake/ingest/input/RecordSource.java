package io.lake.ingest.input;

import java.io.IOException;

/** Records that can be read from their start. {@code toString} names them in messages. */
public interface RecordSource {
  Records open(InputSettings settings) throws IOException;
}
