package io.lake.ingest.input;

import java.util.Locale;

/** The formats that have to be named. A file's is otherwise known from its content. */
public enum SourceFormat {
  JSON,
  DEBEZIUM_JSON,
  AVRO;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
