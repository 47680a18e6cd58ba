package io.lake.cli.output;

import io.lake.ingest.FlinkFailures;
import java.util.function.Consumer;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogManager;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** What the command takes from the log, which it has no file for. A cluster keeps its own. */
public final class Logs {
  // The JDK forgets the settings of a logger that nobody holds.
  private static final Logger LAKE = Logger.getLogger("io.lake");
  private static final Logger CHECKPOINTS =
      Logger.getLogger("org.apache.flink.runtime.checkpoint.CheckpointFailureManager");

  private Logs() {}

  /** Keeps all libraries off the terminal. */
  public static void silence() {
    LogManager.getLogManager().reset();
    Logger.getLogger("").setLevel(Level.OFF);
    listen(CHECKPOINTS, record -> FlinkFailures.noteCheckpointFailure(record.getThrown()));
  }

  /** Prints Lake's own warnings, such as that of a sync that fails while its job goes on. */
  public static void showWarnings(Console console) {
    listen(
        LAKE,
        record ->
            console.message(
                "Warning: "
                    + record.getMessage()
                    + (record.getThrown() == null ? "" : " (" + record.getThrown() + ")")));
  }

  private static void listen(Logger logger, Consumer<LogRecord> listener) {
    logger.setLevel(Level.WARNING);
    logger.addHandler(
        new Handler() {
          @Override
          public void publish(LogRecord record) {
            listener.accept(record);
          }

          @Override
          public void flush() {}

          @Override
          public void close() {}
        });
  }
}
