package io.lake.ingest;

import java.io.IOException;
import java.util.function.Supplier;

/** Whoever watches a run. */
public interface Reporter {
  /** Shows a note of one or more lines. */
  void message(String text);

  /** Shows progress. The text is asked for only if it is shown. */
  void progress(Supplier<String> text);

  /** Shows one line of the outcome. */
  void result(String line) throws IOException;
}
