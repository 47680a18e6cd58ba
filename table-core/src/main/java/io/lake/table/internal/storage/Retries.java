package io.lake.table.internal.storage;

import io.lake.LakeException;
import io.lake.table.spi.common.Threads;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.UnknownHostException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Retries calls to a store that is throttling or failing, with exponential backoff and jitter. */
record Retries(int attempts, Duration firstPause) {
  static final Retries DEFAULT = new Retries(10, Duration.ofMillis(100));

  private static final Logger LOG = LoggerFactory.getLogger(Retries.class);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(10);

  /** Clients retry too, so one attempt may take minutes. None starts after this long. */
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private static final int DEEPEST_CAUSE = 16;

  // Each client has exception classes of its own, often relocated or inside a plugin, so the HTTP
  // status is read from the message: Google's begins with it, and Amazon's and Azure's name it.
  private static final Pattern STATUS =
      Pattern.compile("(?:^|Status Code: |Operation failed: \"[^\"]*\", )([45]\\d\\d)[ ,;\\n]");

  /** Statuses for a request that was right, and came too slowly, too often or second in a race. */
  private static final Set<Integer> WORTH_REPEATING = Set.of(408, 409, 410, 412, 429);

  interface Attempt<T> {
    /** {@code repeated} means that an earlier attempt failed, and may yet have had its effect. */
    T run(boolean repeated) throws IOException;
  }

  /** {@code what} completes "Cannot ...". */
  <T> T call(String what, Attempt<T> attempt) throws IOException {
    long start = System.nanoTime();
    long pause = firstPause.toMillis();
    for (int count = 1; ; count++) {
      try {
        return attempt.run(count > 1);
      } catch (NoSuchFileException | EOFException | LakeException answer) {
        throw answer;
      } catch (IOException | RuntimeException e) {
        if (Thread.currentThread().isInterrupted()) {
          throw e;
        }
        if (!mayPass(e) || count == attempts || System.nanoTime() - start > PATIENCE.toNanos()) {
          throw new IOException(
              "Cannot " + what + (count > 1 ? " after " + count + " attempts: " : ": ") + e, e);
        }
        LOG.info("Attempt {} to {} failed and will be repeated: {}", count, what, e.toString());
        Threads.sleep(
            Duration.ofMillis(ThreadLocalRandom.current().nextLong(pause / 2, pause + 1)));
        pause = Math.min(2 * pause, LONGEST_PAUSE.toMillis());
      }
    }
  }

  private static boolean mayPass(Exception failure) {
    // A missing file is reported otherwise, so this one was replaced or moved under the call.
    if (failure instanceof FileNotFoundException) {
      return true;
    }
    Throwable cause = failure;
    for (int depth = 0; cause != null && depth < DEEPEST_CAUSE; depth++, cause = cause.getCause()) {
      if (cause instanceof AccessDeniedException
          || cause instanceof UnknownHostException
          || cause.getClass().getSimpleName().equals("AccessControlException")) {
        return false;
      }
      Matcher status = STATUS.matcher(String.valueOf(cause.getMessage()));
      if (status.find()) {
        int code = Integer.parseInt(status.group(1));
        return code >= 500 || WORTH_REPEATING.contains(code);
      }
    }
    return failure instanceof IOException || failure instanceof UncheckedIOException;
  }
}
