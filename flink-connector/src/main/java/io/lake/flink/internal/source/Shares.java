package io.lake.flink.internal.source;

import io.lake.table.internal.scan.ScanSplit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntUnaryOperator;
import java.util.regex.Pattern;

/** Gives each reader one split, which it can then put in order as a whole. */
final class Shares {
  private static final Pattern DIGITS = Pattern.compile("\\d+");

  private Shares() {}

  /** Deals splits that keep all keys out in turn. */
  static List<ScanSplit> dealt(List<ScanSplit> plan, int readers, List<String> order) {
    return join(plan, position -> position % readers, order);
  }

  static List<ScanSplit> byLane(List<ScanSplit> plan, List<String> order) {
    return join(plan, position -> plan.get(position).lane(), order);
  }

  private static List<ScanSplit> join(
      List<ScanSplit> plan, IntUnaryOperator readerOf, List<String> order) {
    Map<Integer, List<ScanSplit>> shares = new TreeMap<>();
    for (int i = 0; i < plan.size(); i++) {
      shares.computeIfAbsent(readerOf.applyAsInt(i), reader -> new ArrayList<>()).add(plan.get(i));
    }
    shares.values().forEach(share -> share.sort(Comparator.comparing(Shares::partitionOrder)));
    return shares.entrySet().stream()
        .map(share -> ScanSplit.join(share.getValue(), share.getKey(), order))
        .toList();
  }

  /** Rows that sort alike come by partition, with {@code hr=9} before {@code hr=10}. */
  private static String partitionOrder(ScanSplit split) {
    return DIGITS
        .matcher(split.groups().get(0).slice().group().partition())
        .replaceAll(
            number -> "0".repeat(Math.max(0, 20 - number.group().length())) + number.group());
  }
}
