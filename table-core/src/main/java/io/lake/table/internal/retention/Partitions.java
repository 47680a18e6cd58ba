package io.lake.table.internal.retention;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;

/** Groups paths by partition, as Hudi's timeline metadata lists them. */
public final class Partitions {
  private Partitions() {}

  /** Each path, as {@code spelling} gives it, under its partition. */
  public static Map<String, List<String>> group(
      List<String> paths, UnaryOperator<String> spelling) {
    Map<String, List<String>> byPartition = new TreeMap<>();
    for (String path : paths) {
      byPartition
          .computeIfAbsent(partitionOf(path), partition -> new ArrayList<>())
          .add(spelling.apply(path));
    }
    return byPartition;
  }

  static String partitionOf(String path) {
    return path.substring(0, Math.max(0, path.lastIndexOf('/')));
  }

  public static String fileNameOf(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }
}
