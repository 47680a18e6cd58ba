package io.lake.flink.internal.plan;

import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Looks inside a job's sources and operators. */
final class Parts {
  private Parts() {}

  /**
   * Finds objects however deeply Flink or a user has wrapped them. All of an operator is sent to
   * the cluster by Java serialization, so that reaches them.
   */
  static <T> List<T> of(@Nullable Object whole, Class<T> type) {
    List<T> parts = new ArrayList<>();
    try (ObjectOutputStream watcher =
        new ObjectOutputStream(OutputStream.nullOutputStream()) {
          {
            enableReplaceObject(true);
          }

          @Override
          protected Object replaceObject(Object part) {
            if (type.isInstance(part)) {
              parts.add(type.cast(part));
            }
            return part;
          }
        }) {
      watcher.writeObject(whole);
    } catch (IOException notSerializable) {
      // Flink refuses such a job when it is submitted, and names the operator.
    }
    return parts;
  }
}
