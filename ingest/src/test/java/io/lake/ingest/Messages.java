package io.lake.ingest;

import java.util.function.Supplier;

/** Keeps what a run reports. */
final class Messages implements Reporter {
  private final StringBuilder text = new StringBuilder();

  @Override
  public void message(String line) {
    text.append(line).append('\n');
  }

  @Override
  public void progress(Supplier<String> unused) {}

  @Override
  public void result(String line) {
    message(line);
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
