package io.lake.flink.internal.sql;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.types.logical.RowType;

/** The column list of an {@code INSERT}. */
final class TargetColumns {
  private static final String ABILITY =
      "org.apache.flink.table.connector.sink.abilities.SupportsTargetColumnWriting";

  private TargetColumns() {}

  /**
   * Flink 2 makes one union of a statement set's inserts into a table, whatever columns they list,
   * unless the sink has an interface that Flink 1.20 lacks. The unlisted columns would become null.
   */
  static DynamicTableSink keptApart(DynamicTableSink sink) {
    ClassLoader loader = sink.getClass().getClassLoader();
    List<Class<?>> abilities = new ArrayList<>(List.of(sink.getClass().getInterfaces()));
    try {
      abilities.add(Class.forName(ABILITY, false, loader));
    } catch (ClassNotFoundException makesNoSuchUnion) {
      return sink;
    }
    return (DynamicTableSink)
        Proxy.newProxyInstance(
            loader,
            abilities.toArray(Class<?>[]::new),
            (proxy, method, arguments) -> {
              try {
                return switch (method.getName()) {
                  case "applyTargetColumns" -> true;
                  case "copy" -> keptApart(sink.copy());
                  case "equals" -> proxy == arguments[0];
                  default -> method.invoke(sink, arguments);
                };
              } catch (InvocationTargetException e) {
                throw requireNonNull(e.getCause());
              }
            });
  }

  /**
   * The stored columns that a statement does not set.
   *
   * @param listed paths into the DDL's columns; none if the statement has no list
   * @param partition the columns of its {@code PARTITION} clause
   */
  static Set<String> leftOut(
      int[][] listed, ResolvedSchema ddl, RowType stored, Set<String> partition) {
    Set<String> leftOut = new HashSet<>(listed.length == 0 ? List.of() : stored.getFieldNames());
    leftOut.removeAll(partition);
    for (int[] path : listed) {
      leftOut.remove(ddl.getColumnNames().get(path[0]));
    }
    return leftOut;
  }

  /** Flink makes such a column with a null in each other field. */
  static void refuseFields(int[][] listed, ResolvedSchema ddl) {
    for (int[] path : listed) {
      if (path.length > 1) {
        throw new LakeException(
            "The INSERT lists a field of the column "
                + Text.quote(ddl.getColumnNames().get(path[0]))
                + ", whose other fields would become null. List the whole column.");
      }
    }
  }
}
