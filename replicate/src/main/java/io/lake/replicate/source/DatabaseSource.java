package io.lake.replicate.source;

import io.lake.ingest.StatelessSource;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.java.tuple.Tuple3;

/** A database's tables and changes, as messages to the tables' tasks. */
public record DatabaseSource(Origin origin)
    implements StatelessSource<Tuple3<String, String, byte[]>> {
  @Override
  public Boundedness getBoundedness() {
    return origin.once() ? Boundedness.BOUNDED : Boundedness.CONTINUOUS_UNBOUNDED;
  }

  @Override
  public StatelessSource.Reader<Tuple3<String, String, byte[]>> createReader(
      SourceReaderContext context) {
    return new DatabaseReader(origin);
  }
}
