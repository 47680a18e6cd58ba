package io.lake.ingest;

import io.lake.LakeException;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.util.SerializedThrowable;
import org.jspecify.annotations.Nullable;

/** Finds the message for the user in the many layers of a Flink exception. */
public final class FlinkFailures {
  private static final int MAX_CAUSES = 100;
  private static final Pattern SAYS_NOTHING =
      Pattern.compile(
          "Recovery is suppressed|Unrecoverable failure|Could not forward element|Job execution failed");

  private static final AtomicReference<@Nullable Throwable> CHECKPOINT_FAILURE =
      new AtomicReference<>();

  private FlinkFailures() {}

  /** Takes the reason why the latest checkpoint failed, which Flink tells only its log. */
  public static void noteCheckpointFailure(@Nullable Throwable reason) {
    CHECKPOINT_FAILURE.set(reason);
  }

  /** A failure and its causes, each as the class that was thrown, wherever that was. */
  public static List<Throwable> chain(Throwable failure) {
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
        .limit(MAX_CAUSES)
        .map(
            cause ->
                cause instanceof SerializedThrowable sent
                    ? sent.deserializeError(FlinkFailures.class.getClassLoader())
                    : cause)
        .toList();
  }

  public static String explain(Throwable failure) {
    List<Throwable> chain = chain(failure);
    for (Throwable cause : chain) {
      if (cause instanceof LakeException) {
        return message(cause);
      }
    }
    // Lake's own I/O errors name the table and the way out.
    for (Throwable cause : chain) {
      if (cause instanceof IOException && message(cause).startsWith("Table ")) {
        return message(cause);
      }
    }
    Throwable root = chain.get(chain.size() - 1);
    if (message(root).startsWith("Exceeded checkpoint tolerable failure threshold")) {
      return Optional.ofNullable(CHECKPOINT_FAILURE.get())
          .map(cause -> "A checkpoint failed: " + explain(cause))
          .orElse(message(root));
    }
    if (root instanceof OutOfMemoryError) {
      return "out of memory ("
          + message(root)
          + "). Give the JVM more, as in LAKE_JAVA_OPTS=-Xmx8g, or on a cluster the TaskManagers.";
    }
    // The parser and the validator put the position in a message around the root's.
    for (Throwable cause : chain) {
      if (message(cause).matches("(?s)SQL (parse|validation) failed.*")) {
        return message(cause).split("\\s*Was expecting", -1)[0];
      }
    }
    if (root.getClass().getName().startsWith("org.apache.")) {
      return message(root);
    }
    // The JDK's messages, such as a bare file name, need their class and what Flink was doing.
    String outer = chain.size() > 1 ? message(chain.get(chain.size() - 2)) : message(root);
    String context =
        outer.contains(message(root)) || SAYS_NOTHING.matcher(outer).lookingAt()
            ? ""
            : outer.lines().findFirst().orElse("") + "\n";
    return context + root.getClass().getSimpleName() + ": " + message(root);
  }

  private static String message(Throwable failure) {
    return Objects.requireNonNullElse(failure.getMessage(), failure.getClass().getSimpleName())
        .strip();
  }
}
