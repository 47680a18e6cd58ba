package io.lake.table.internal.erase;

import io.lake.table.internal.compact.BaseFileCommits;
import io.lake.table.internal.compact.Compactions;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.owner.Committer;
import io.lake.table.internal.owner.PendingWork;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.request.Commands;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.internal.tombstone.ErasedKeys;
import io.lake.table.internal.write.InstantWriter;
import io.lake.table.internal.write.RetractionFile;
import io.lake.table.internal.write.RetractionFormat;
import io.lake.table.internal.write.WriteBuffers;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** An erasure's first half: deletes its rows, and records what must keep them out. */
record ErasureCommit(Commands commands, TableDefinition table) {
  private interface Rows {
    void write(InstantWriter writer) throws IOException;
  }

  void erase(Targets targets) throws IOException {
    Optional<TableState> job = commands.besideJob();
    if (job.isEmpty()) {
      commit(targets.rows.keySet(), writer -> eraseAlone(targets, writer));
      return;
    }
    commands.send(job.get(), Intent.of(Intent.Kind.ERASE), targets.entries());
    if (table.isAppendOnly()) {
      TableState seen = commands.state();
      List<Bytes> removals = new ArrayList<>();
      targets.readLive(
          TableSnapshot.latest(commands.storage()),
          (identity, group, row) -> removals.add(Change.removal(group, row.key())));
      commands.send(seen, Intent.DELETE, removals);
    }
  }

  void readmit(Set<String> keys) throws IOException {
    List<Bytes> entries =
        keys.stream().map(key -> Targets.entry(KeyHash.of(Bytes.utf8(key)), key, null)).toList();
    Optional<TableState> job = commands.besideJob();
    if (job.isPresent()) {
      commands.send(job.get(), Intent.of(Intent.Kind.READMIT), entries);
      return;
    }
    commit(
        Set.of(),
        writer -> {
          for (Bytes entry : entries) {
            writer.erase(ErasedKeys.Kind.READMITTED, new Change().wrap(entry), Bytes.NONE, true);
          }
        });
  }

  /** With no index, a scan finds the rows' file groups. */
  private void eraseAlone(Targets targets, InstantWriter writer) throws IOException {
    Change change = new Change();
    targets.readLive(
        TableSnapshot.latest(commands.storage()),
        (identity, group, row) ->
            writer.delete(group, change.wrap(Change.removal(group, row.key()))));
    for (Bytes entry : targets.entries()) {
      writer.erase(
          ErasedKeys.Kind.erasing(change.wrap(entry).isUnordered() ? null : change.ordering()),
          change,
          change.ordering(),
          true);
    }
  }

  /** Takes the table over, as a statement would. */
  private void commit(Set<KeyHash> erased, Rows rows) throws IOException {
    commands.asOwner(
        "erase",
        owner -> {
          // A stopped job's staged work may hold the rows, and rests on an index that is about to
          // be wrong.
          owner.staging().dropEarlierEpochs();
          owner.times().settleAll();
          new Compactions(owner).finishPending(Commands.MEMORY);
          List<PendingWork> work;
          try (InstantWriter writer =
              new InstantWriter(
                  owner.storage(),
                  table,
                  owner.staging().directory(),
                  "0-1-0",
                  new WriteBuffers(WriteBuffers.SHARE_OF_HEAP))) {
            writer.begin(owner.times().reserve());
            rows.write(writer);
            handOnRetractions(owner, erased, writer);
            work = List.of(new PendingWork(owner.epoch(), writer.finish()));
          }
          Committer committer = new Committer(owner);
          if (table.isAppendOnly()) {
            owner.times().settleAll();
            return new BaseFileCommits(owner)
                .planStatement(work, null, committer)
                .run(owner, Commands.MEMORY);
          }
          committer.commit(work);
          owner.times().settleAll();
          return new Compactions(owner).finishPending(Commands.MEMORY);
        });
  }

  private static void handOnRetractions(TableOwner owner, Set<KeyHash> erased, InstantWriter writer)
      throws IOException {
    List<byte[]> held = new ArrayList<>();
    for (RetractionFile file : owner.exclusively(TableState::retractions)) {
      held.addAll(RetractionFormat.read(owner.storage(), file));
    }
    held.removeIf(change -> erased.contains(new Change().wrap(Bytes.of(change)).hash()));
    if (!held.isEmpty()) {
      writer.holdRetractions(held);
    }
  }
}
