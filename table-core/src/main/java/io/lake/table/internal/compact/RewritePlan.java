package io.lake.table.internal.compact;

import static java.util.Objects.requireNonNull;

import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.merge.MergeRules;
import io.lake.table.internal.owner.Staging;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.write.WrittenFile;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Base files that are published together, as one instant.
 *
 * @param columns null until {@link #forTable} settles them
 * @param reserved whether the time is a commit's, whose next millisecond is free for its completion
 */
public record RewritePlan(
    InstantTime time,
    List<Rewrite> rewrites,
    Publisher publisher,
    @Nullable Columns columns,
    boolean reserved) {
  /** Those of the base files, and those that they are sorted by. */
  public record Columns(Schema schema, List<String> sortedBy) {}

  RewritePlan(InstantTime time, List<Rewrite> rewrites, Publisher publisher) {
    this(time, rewrites, publisher, null, false);
  }

  /** The plan with the table's columns, unless it has some. Its inputs must have no later ones. */
  public RewritePlan forTable(TableDefinition table) {
    return columns != null
        ? this
        : new RewritePlan(
            time,
            rewrites,
            publisher,
            new Columns(table.baseFileSchema(), table.sortColumns()),
            reserved);
  }

  /** Publishes a plan's base files. */
  public interface Publisher {
    void publish(TableState state, InstantTime completion, List<WrittenFile> baseFiles)
        throws IOException;
  }

  /**
   * A new attempt at one of the rewrites. It takes no lock, as a JobManager calls it on its main
   * thread.
   */
  public CompactionTask taskFor(Rewrite rewrite, Staging staging) {
    return new CompactionTask(
        time, rewrite, requireNonNull(columns).schema(), columns.sortedBy(), staging.newPath());
  }

  /** Publishes the base files. Returns false, changing nothing, if no time is free. */
  public boolean complete(TableOwner owner, List<WrittenFile> baseFiles) throws IOException {
    return owner.exclusively(
        state -> {
          Optional<InstantTime> completion =
              reserved ? Optional.of(time.plusMillis(1)) : owner.times().nextForService();
          if (completion.isPresent()) {
            publisher.publish(state, completion.get(), baseFiles);
          }
          return completion.isPresent();
        });
  }

  /** For a command: writes the base files in this thread, and publishes them. */
  public List<DataFile> run(TableOwner owner, long memoryBytes) throws IOException {
    return run(owner, MergeRules.COMMIT_TIME, memoryBytes);
  }

  /** The same for logs that another writer left, which may merge by other rules. */
  public List<DataFile> run(TableOwner owner, MergeRules rules, long memoryBytes)
      throws IOException {
    List<WrittenFile> baseFiles = new ArrayList<>();
    RewritePlan settled = forTable(owner.definition());
    for (Rewrite rewrite : rewrites) {
      baseFiles.add(
          settled.taskFor(rewrite, owner.staging()).run(owner.storage(), rules, memoryBytes));
    }
    if (!complete(owner, baseFiles)) {
      throw owner.noTimeLeft();
    }
    return baseFiles.stream().map(WrittenFile::file).toList();
  }
}
