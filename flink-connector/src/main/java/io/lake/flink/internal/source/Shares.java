package io.lake.flink.internal.source;

import io.lake.table.spi.read.Split;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntUnaryOperator;
import java.util.regex.Pattern;

/** Combines splits into one for each reader, which can then sort it as a whole. */
final class Shares {
  private static final Pattern DIGITS = Pattern.compile("\\d+");

  private Shares() {}

  /** Deals splits that keep all keys out in turn. */
  static List<Split> dealt(List<Split> plan, int readers, List<String> order) {
    return join(plan, position -> position % readers, order);
  }

  static List<Split> byLane(List<Split> plan, List<String> order) {
    return join(plan, position -> plan.get(position).lane(), order);
  }

  private static List<Split> join(List<Split> plan, IntUnaryOperator readerOf, List<String> order) {
    Map<Integer, List<Split>> shares = new TreeMap<>();
    for (int i = 0; i < plan.size(); i++) {
      shares.computeIfAbsent(readerOf.applyAsInt(i), reader -> new ArrayList<>()).add(plan.get(i));
    }
    shares.values().forEach(share -> share.sort(Comparator.comparing(Shares::partitionOrder)));
    return shares.entrySet().stream()
        .map(share -> Split.join(share.getValue(), share.getKey(), order))
        .toList();
  }

  /** Rows that sort alike come by partition, with {@code hr=9} before {@code hr=10}. */
  private static String partitionOrder(Split split) {
    return DIGITS
        .matcher(split.partition())
        .replaceAll(
            number -> "0".repeat(Math.max(0, 20 - number.group().length())) + number.group());
  }
}
