package io.lake.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.lake.flink.internal.source.DeclaredKey;
import io.lake.flink.internal.source.ScanFilter;
import io.lake.flink.internal.source.ScanSettings;
import io.lake.table.spi.location.TableLocation;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;

/** Flink trusts a primary key, so one that the rows contradict must not get as far as a job. */
class DeclaredKeyTest extends ConnectorTestBase {
  @Test
  void aKeyIsRefusedJustWhereTheRowsRepeatIt() throws Exception {
    startSession(Map.of("execution.runtime-mode", "batch"));
    declare(
        "t (id INT PRIMARY KEY NOT ENFORCED, p INT, n INT) PARTITIONED BY (p)",
        "'index.scope' = 'partition'");
    Random random = new Random(3);
    Map<Integer, Set<Integer>> model = new TreeMap<>();
    StringJoiner rows = new StringJoiner(", ");
    for (int i = 0; i < 12; i++) {
      int id = random.nextInt(8);
      int partition = random.nextInt(3);
      model.computeIfAbsent(id, unused -> new HashSet<>()).add(partition);
      rows.add("(%d, %d, 1)".formatted(id, partition));
    }
    run("INSERT INTO t VALUES " + rows);

    ScanSettings all = ScanSettings.of(TableLocation.of(path), new Configuration());
    model.forEach(
        (id, partitions) -> {
          ScanSettings one =
              all.withFilter(ScanFilter.exactly(all, Map.of(), List.of(List.of(id))));
          assertThat(catchThrowable(() -> DeclaredKey.requireUnique(one, List.of("id"))) != null)
              .as("key %d", id)
              .isEqualTo(partitions.size() > 1);
        });
    assertRefusal(() -> query("SELECT COUNT(DISTINCT id) FROM t")).contains("PRIMARY KEY (id, p)");
    assertRefusal(
            () -> run("DELETE FROM t WHERE id IN (SELECT id FROM t GROUP BY id HAVING SUM(n) > 1)"))
        .contains("several rows");

    run("UPDATE t SET n = 2");
    declare("whole (id INT, p INT, n INT, PRIMARY KEY (id, p) NOT ENFORCED)");
    assertThat(query("SELECT id, SUM(n) FROM whole GROUP BY id"))
        .containsExactlyInAnyOrderElementsOf(
            model.entrySet().stream()
                .map(key -> key.getKey() + ", " + 2 * key.getValue().size())
                .toList());
  }
}
