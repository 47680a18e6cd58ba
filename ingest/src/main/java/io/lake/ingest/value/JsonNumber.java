package io.lake.ingest.value;

/** A JSON number as it was written, so that no digit is lost before its column's type is known. */
public record JsonNumber(String text) {
  @Override
  public String toString() {
    return text;
  }
}
