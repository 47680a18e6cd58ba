package io.lake.flink.internal.catalog;

import io.lake.LakeException;
import io.lake.flink.internal.options.LakeOptions;
import io.lake.table.spi.common.Text;
import java.time.Instant;
import java.util.List;
import org.apache.flink.table.catalog.ObjectPath;

/**
 * Refuses {@code t FOR SYSTEM_TIME AS OF TIMESTAMP '...' AS alias}, which Flink 2.2 validates
 * against the past and then plans against the present. The text of a view gains such an alias.
 *
 * <p>Only the validator's call stack tells a catalog of the alias. So the one route that is known
 * to be planned correctly passes, and any other is refused.
 */
final class TimeTravelGuard {
  private static final String FROM = "validateFrom";
  private static final List<String> ROUTE = List.of("validateNamespace", "validateQuery", FROM);

  private TimeTravelGuard() {}

  static void check(ObjectPath table, long time) {
    List<String> callers =
        StackWalker.getInstance()
            .walk(
                frames ->
                    frames
                        .dropWhile(frame -> !frame.getClassName().endsWith(".IdentifierNamespace"))
                        .filter(frame -> frame.getClassName().endsWith(".SqlValidatorImpl"))
                        .map(StackWalker.StackFrame::getMethodName)
                        .limit(ROUTE.size() + 1L)
                        .toList());
    if (!callers.isEmpty() && !isUnaliased(callers)) {
      throw new LakeException(
          "Flink would ignore the time and read the present rows of "
              + Text.quote(table.getFullName())
              + ", as it does when FOR SYSTEM_TIME AS OF TIMESTAMP has an alias or is in a view. Put /*+ OPTIONS('"
              + LakeOptions.READ_AS_OF.key()
              + "' = '"
              + Instant.ofEpochMilli(time)
              + "') */ after the table's name instead.");
    }
  }

  /** An alias is one more level of the FROM clause. */
  private static boolean isUnaliased(List<String> callers) {
    return callers.size() > ROUTE.size()
        && callers.subList(0, ROUTE.size()).equals(ROUTE)
        && !callers.get(ROUTE.size()).equals(FROM);
  }
}
