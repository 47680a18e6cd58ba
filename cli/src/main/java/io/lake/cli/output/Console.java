package io.lake.cli.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lake.ingest.Reporter;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.common.Threads;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.io.Writer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A command's two streams, in UTF-8: results, and messages for whoever is watching. */
public final class Console implements Reporter {
  private static final long TERMINAL_PROGRESS_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
  private static final long LOG_PROGRESS_NANOS = TimeUnit.SECONDS.toNanos(2);

  private final Writer results;
  private final PrintWriter messages;
  private final boolean terminal;
  private long lastProgress = System.nanoTime();
  private boolean progressShowing;

  /** Whether the present step has begun to print, so that progress would land among its lines. */
  private boolean hasResults;

  /** In a terminal, progress overwrites itself; elsewhere it is an occasional line. */
  public Console(OutputStream out, OutputStream err, boolean terminal) {
    this.results =
        new BufferedWriter(new OutputStreamWriter(new ResultStream(out), UTF_8), 1 << 16);
    this.messages = new PrintWriter(err, true, UTF_8);
    this.terminal = terminal;
  }

  public synchronized Writer results() {
    clearProgress();
    hasResults = true;
    return results;
  }

  @Override
  public void result(String line) throws IOException {
    results().append(Terminal.escape(line)).append('\n').flush();
  }

  public void result(List<String> lines) throws IOException {
    for (String line : lines) {
      result(line);
    }
  }

  /** Prints a whole result that is small enough to hold. */
  public void result(
      Format format, List<String> columns, List<? extends List<? extends @Nullable Object>> rows)
      throws IOException {
    RowPrinter printer = format.printer(columns, results());
    for (List<? extends @Nullable Object> row : rows) {
      printer.print(row);
    }
    printer.flush();
  }

  @Override
  public synchronized void message(String text) {
    clearProgress();
    for (String line : text.split("\r?\n", -1)) {
      messages.println(Terminal.escape(line));
    }
  }

  /** Shows progress, unless some was shown a moment ago. */
  @Override
  public synchronized void progress(Supplier<String> text) {
    long now = System.nanoTime();
    if (now - lastProgress < (terminal ? TERMINAL_PROGRESS_NANOS : LOG_PROGRESS_NANOS)) {
      return;
    }
    lastProgress = now;
    clearProgress();
    messages.append(Terminal.escape(text.get())).append(terminal ? "" : "\n").flush();
    progressShowing = terminal;
  }

  /**
   * Runs a step that reports nothing by itself. A terminal shows meanwhile how long it has taken.
   */
  public <T> T during(String activity, Callable<T> step) throws Exception {
    if (!terminal) {
      return step.call();
    }
    long start = System.nanoTime();
    synchronized (this) {
      hasResults = false;
    }
    ExecutorService ticker = Threads.lane("lake-progress", 1);
    Threads.repeat(
        ticker,
        Duration.ofSeconds(1),
        () ->
            tick(
                ticker,
                activity
                    + ": "
                    + Text.duration(TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start))));
    try {
      return step.call();
    } finally {
      ticker.shutdown();
      clearProgress();
    }
  }

  private synchronized void tick(ExecutorService ticker, String text) {
    if (!ticker.isShutdown() && !hasResults) {
      progress(() -> text);
    }
  }

  private synchronized void clearProgress() {
    if (progressShowing) {
      messages.append("\r\033[K").flush();
      progressShowing = false;
    }
  }
}
