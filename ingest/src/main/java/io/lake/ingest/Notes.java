package io.lake.ingest;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Keeps what is said about a plan, until it is known whether the plan holds. */
final class Notes implements Reporter {
  final List<String> lines = new ArrayList<>();

  @Override
  public void message(String text) {
    lines.add(text);
  }

  @Override
  public void progress(Supplier<String> text) {}

  @Override
  public void result(String line) {
    lines.add(line);
  }
}
