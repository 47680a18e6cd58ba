package io.lake.flink.internal.catalog;

import java.lang.StackWalker.StackFrame;
import java.util.Optional;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ObjectPath;
import org.jspecify.annotations.Nullable;

/**
 * Follows {@code [CREATE OR] REPLACE TABLE ... AS} through the catalog. Flink runs it as three
 * calls from one method, before the job starts: it drops the table, creates it and asks for it.
 * Only the call stack tells those from the statements of the same names.
 */
final class ReplaceStatement {
  private static final ThreadLocal<@Nullable ReplaceStatement> CURRENT = new ThreadLocal<>();
  private static final StackWalker STACK =
      StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

  private final Warehouse warehouse;
  private final ObjectPath table;
  private final String method;
  private @Nullable CatalogTable staged;

  private ReplaceStatement(Warehouse warehouse, ObjectPath table, String method) {
    this.warehouse = warehouse;
    this.table = table;
    this.method = method;
  }

  /** For {@code dropTable}: whether this call begins such a statement, and must drop nothing. */
  static boolean begins(Warehouse warehouse, ObjectPath table) {
    Optional<StackFrame> caller =
        STACK
            .walk(
                frames ->
                    frames
                        .dropWhile(frame -> !isIn(frame, "CatalogManager"))
                        .dropWhile(frame -> isIn(frame, "CatalogManager"))
                        .findFirst())
            .filter(frame -> isIn(frame, "TableEnvironmentImpl"))
            .filter(frame -> !frame.getMethodName().equals("dropTable"));
    caller.ifPresent(frame -> CURRENT.set(new ReplaceStatement(warehouse, table, methodOf(frame))));
    return caller.isPresent();
  }

  /** The statement that this call belongs to. One that failed half-way is not on the stack. */
  static Optional<ReplaceStatement> running(Warehouse warehouse, ObjectPath table) {
    return Optional.ofNullable(CURRENT.get())
        .filter(known -> known.warehouse.equals(warehouse) && known.table.equals(table))
        .filter(
            known -> STACK.walk(frames -> frames.anyMatch(f -> methodOf(f).equals(known.method))));
  }

  void created(CatalogTable replacement) {
    staged = replacement;
  }

  /** For {@code getTable}: the new table, if it has been created. That is the last call. */
  Optional<CatalogTable> end() {
    if (staged != null) {
      CURRENT.remove();
    }
    return Optional.ofNullable(staged);
  }

  private static boolean isIn(StackFrame frame, String simpleName) {
    return frame.getClassName().startsWith("org.apache.flink.")
        && frame.getClassName().endsWith("." + simpleName);
  }

  private static String methodOf(StackFrame frame) {
    return frame.getClassName() + "." + frame.getMethodName() + frame.getDescriptor();
  }
}
