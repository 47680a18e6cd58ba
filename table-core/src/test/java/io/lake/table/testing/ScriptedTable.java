package io.lake.table.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.internal.compact.Compactions;
import io.lake.table.internal.compact.Rewrite;
import io.lake.table.internal.compact.RewritePlan;
import io.lake.table.internal.key.EncodedRow;
import io.lake.table.internal.owner.Committer;
import io.lake.table.internal.owner.PendingWork;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.owner.WriteAccess;
import io.lake.table.internal.write.InstantWriter;
import io.lake.table.internal.write.WriteBuffers;
import io.lake.table.internal.write.WrittenFile;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.ChangeEncoder;
import java.io.IOException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** A table of any definition, in which the test chooses each row's file group. */
public final class ScriptedTable implements AutoCloseable {
  private final TableDefinition definition;
  private final TableOwner owner;
  private final ChangeEncoder encoder;
  private final InstantWriter writer;

  public ScriptedTable(TableLocation location, TableDefinition definition, Clock clock)
      throws IOException {
    Storage storage = location.open();
    WriteAccess.createIfAbsent(storage, definition);
    this.definition = definition;
    owner = TableOwner.takeOver(storage, TestJob.holder("script"), clock);
    new Committer(owner).ensureFirstCommit();
    encoder = new ChangeEncoder(definition);
    writer =
        new InstantWriter(
            storage, definition, owner.staging().directory(), "0-1-0", new WriteBuffers(32 << 20));
  }

  public void commit(Threads.IoConsumer<ScriptedTable> changes) throws IOException {
    writer.begin(owner.times().reserve());
    changes.accept(this);
    new Committer(owner).commit(List.of(new PendingWork(owner.epoch(), writer.finish())));
    owner.times().settleBefore(owner.times().reserve());
  }

  public ScriptedTable upsert(String group, Object... values) throws IOException {
    Change change = EncodedRow.of(definition.schema(), values).upsert(encoder);
    writer.insert(new FileGroupId(change.partition().toString(), group), change);
    return this;
  }

  public ScriptedTable delete(String group, Object... values) throws IOException {
    EncodedRow row = EncodedRow.of(definition.schema(), values);
    writer.delete(
        new FileGroupId(row.upsert(encoder).partition().toString(), group), row.delete(encoder));
    return this;
  }

  public void compact(Predicate<String> groups) throws IOException {
    RewritePlan all = new Compactions(owner).plan(Compactions.EVERYTHING).orElseThrow();
    List<WrittenFile> written = new ArrayList<>();
    for (Rewrite rewrite : all.rewrites()) {
      if (groups.test(rewrite.target().fileId())) {
        written.add(
            all.forTable(definition)
                .taskFor(rewrite, owner.staging())
                .run(owner.storage(), 1 << 20));
      }
    }
    assertThat(all.complete(owner, written)).isTrue();
  }

  @Override
  public void close() {
    writer.close();
    owner.close();
  }
}
