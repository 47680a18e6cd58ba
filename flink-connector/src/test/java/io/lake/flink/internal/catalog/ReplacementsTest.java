package io.lake.flink.internal.catalog;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.flink.internal.types.AvroSchemas;
import io.lake.table.LakeTable;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.sync.options.SyncOptions;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.RowType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReplacementsTest {
  private static final TableDefinition TABLE =
      TableDefinition.of(
          "t", AvroSchemas.of("t", RowType.of(new IntType())), List.of(), List.of(), null);
  private static final Declaration NOTHING = new Declaration(Map.of());

  @TempDir Path directory;

  @Test
  void aSwapThatIsCutShortAnywhereLeavesOneWholeTable() throws IOException {
    boolean completed = false;
    for (int writes = 0; !completed; writes++) {
      Warehouse warehouse = warehouse("w" + writes);
      StagedTable staged = createAndStage(warehouse);
      Storage table = staged.replaced().open();
      table.write("old/file", new byte[1]);
      String oldId = idOf(staged.replaced());
      List<String> files = filesOf(staged.location());

      Replacements swap = new Replacements(failingAfter(writes, staged.database().open()));
      try {
        swap.commit("t", staged.attempt(), files, true);
        swap.finish("t");
        completed = true;
      } catch (IOException cutShort) {
        assertThat(cutShort).hasMessage("The process died.");
      }

      assertThat(warehouse.exists(new ObjectPath("db", "t"))).isTrue();
      if (writes < 2) {
        assertThat(idOf(staged.replaced())).isEqualTo(oldId);
        assertThat(table.exists("old/file")).isTrue();
      } else {
        assertThat(idOf(staged.replaced())).isEqualTo(staged.tableId());
        assertThat(filesOf(staged.replaced())).containsExactlyInAnyOrderElementsOf(files);
      }
    }
  }

  @Test
  void aSwapIsNotRepeated() throws IOException {
    StagedTable staged = createAndStage(warehouse("w"));
    staged.swap(null).run();
    staged.replaced().open().write(".hoodie/later", new byte[1]);

    staged.swap(null).run();

    assertThat(idOf(staged.replaced())).isEqualTo(staged.tableId());
    assertThat(filesOf(staged.replaced())).contains("/.hoodie/later");
    assertThat(LakeTable.open(staged.replaced().path()).maintenance().verify()).isEmpty();
  }

  @Test
  void aLaterAttemptEndsAnEarlierOne() throws IOException {
    Warehouse warehouse = warehouse("w");
    StagedTable earlier = createAndStage(warehouse);
    String oldId = idOf(earlier.replaced());
    warehouse.directories("db").stage("t", "later", TABLE, NOTHING);

    assertThatThrownBy(earlier.swap(null)::run).hasMessageContaining("removed by another REPLACE");
    assertThat(idOf(earlier.replaced())).isEqualTo(oldId);
  }

  private Warehouse warehouse(String name) {
    return new Warehouse(TableLocation.of(directory.resolve(name).toString()), "db");
  }

  private static StagedTable createAndStage(Warehouse warehouse) throws IOException {
    TableLocation database = warehouse.location("db");
    warehouse.directories("db").create("t", TABLE, NOTHING);
    warehouse.directories("db").stage("t", "first", TABLE, NOTHING);
    String id = idOf(Replacements.location(database, "t", "first"));
    return new StagedTable(database, "t", "first", id, new SyncOptions(Map.of()));
  }

  private static String idOf(TableLocation table) throws IOException {
    return requireNonNull(TableProperties.require(table.open()).tableId());
  }

  private static List<String> filesOf(TableLocation table) throws IOException {
    Path root = Path.of(table.path());
    try (Stream<Path> files = Files.walk(root)) {
      return files.filter(Files::isRegularFile).map(file -> "/" + root.relativize(file)).toList();
    }
  }

  private static Storage failingAfter(int writes, Storage storage) {
    Set<String> writing = Set.of("replace", "move", "delete", "deleteTree");
    AtomicInteger left = new AtomicInteger(writes);
    return (Storage)
        Proxy.newProxyInstance(
            Storage.class.getClassLoader(),
            new Class<?>[] {Storage.class},
            (proxy, method, arguments) -> {
              if (writing.contains(method.getName()) && left.getAndDecrement() <= 0) {
                throw new IOException("The process died.");
              }
              return method.invoke(storage, arguments);
            });
  }
}
