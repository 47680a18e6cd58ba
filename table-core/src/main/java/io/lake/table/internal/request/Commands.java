package io.lake.table.internal.request;

import io.lake.LakeException;
import io.lake.table.internal.compact.Compactions;
import io.lake.table.internal.compact.SchemaChanges;
import io.lake.table.internal.journal.Holder;
import io.lake.table.internal.journal.Journal;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.key.Widenings;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.owner.Committer;
import io.lake.table.internal.owner.FullDisk;
import io.lake.table.internal.owner.Holders;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.owner.WriteAccess;
import io.lake.table.internal.write.BadRowFiles;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.time.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.avro.Schema;

/** A command's two ways to change a table: by asking the job that owns it, or by taking it over. */
public record Commands(Storage storage, Clock clock) {
  public static final long MEMORY = Math.min(Runtime.getRuntime().maxMemory() / 8, 1L << 30);

  public interface Command<T> {
    T run(TableOwner owner) throws IOException;
  }

  /** The state of a table that Lake may write to. */
  public TableState state() throws IOException {
    WriteAccess.checkProperties(storage, TableProperties.require(storage));
    Journal journal =
        Journal.read(storage)
            .orElseThrow(
                () ->
                    new LakeException(
                        "Table " + storage.location() + " has no commit yet. Write to it first."));
    if (journal.foreignCommits()) {
      WriteAccess.checkTimeline(storage, journal.state());
    }
    return journal.state();
  }

  public TableDefinition definition(TableState state) throws IOException {
    return TableProperties.require(storage).definition(state.schema().orElseThrow());
  }

  /** The table's state, if a running job has answered. */
  public Optional<TableState> besideJob() throws IOException {
    return Sender.ping(storage, clock);
  }

  /**
   * The paths in the running job's answer. Empty if there is no such job, or if it has stopped
   * meanwhile.
   */
  public Optional<List<String>> askJob(Function<TableState, Request> request) throws IOException {
    Optional<TableState> state = besideJob();
    return state.isEmpty()
        ? Optional.empty()
        : Sender.ask(storage, request.apply(state.get()), Sender.PATIENCE, clock);
  }

  /** Has the running job commit some changes, which were made when the table had this state. */
  public void send(TableState state, Intent intent, List<Bytes> changes) throws IOException {
    try (StatementSender sender =
        new StatementSender(
            storage,
            UUID.randomUUID().toString(),
            definition(state),
            definition(state).schema(),
            intent,
            state.visibleThrough(),
            null,
            clock)) {
      for (Bytes change : changes) {
        sender.add(change);
      }
      sender.commit();
    }
  }

  /** Gives the table a schema, unless it has that or one that has followed it. */
  public void alter(Schema schema) throws IOException {
    Optional<Schema> present = Journal.read(storage).flatMap(journal -> journal.state().schema());
    if (present.filter(now -> Widenings.leadsTo(schema, now)).isEmpty()
        && askJob(state -> new Request.Alter(schema)).isEmpty()) {
      Holder holder =
          Holders.inThisProcess(UUID.randomUUID().toString(), "the statement ALTER TABLE");
      run(
          () -> TableOwner.takeOverForCommand(storage, holder, clock),
          owner -> {
            new SchemaChanges(owner).run(schema, owner.hasEarlierWork(), MEMORY);
            return schema;
          });
    }
  }

  /** Compacts every file group that has logs, and returns the new base files. */
  public List<DataFile> compact() throws IOException {
    Optional<Set<String>> byJob = askJob(state -> new Request.Compact()).map(Set::copyOf);
    return byJob.isPresent()
        ? state().files().stream().filter(file -> byJob.get().contains(file.path())).toList()
        : asOwner("compact", owner -> new Compactions(owner).compactAll(MEMORY));
  }

  /** Takes lines, given by the path of their file, out of the rows that were set aside. */
  public void dropBadRows(Map<String, Set<String>> lines) throws IOException {
    Map<String, Set<String>> digests = new HashMap<>();
    lines.forEach(
        (path, texts) ->
            digests.put(
                path, texts.stream().map(BadRowFiles::digestOf).collect(Collectors.toSet())));
    Request.DropBadRows request = new Request.DropBadRows(digests);
    if (!lines.isEmpty() && askJob(state -> request).isEmpty()) {
      asOwner(
          "bad-rows",
          owner -> {
            request.run(owner);
            return request;
          });
    }
  }

  /** Runs a command that can be repeated to no further effect. */
  public <T> T asOwner(String name, Command<T> command) throws IOException {
    Holder holder = holder(name);
    return FullDisk.runCommand(
        storage,
        name.equals("clean"),
        () -> run(() -> TableOwner.takeOverForCommand(storage, holder, clock), command));
  }

  public <T> T run(Threads.IoSupplier<TableOwner> takeOver, Command<T> command) throws IOException {
    try (TableOwner owner = takeOver.get()) {
      new Committer(owner).ensureFirstCommit();
      T result = command.run(owner);
      owner.summarizeJournal();
      storage.deleteTree(owner.staging().directory());
      return result;
    }
  }

  public static Holder holder(String command) {
    return Holders.inThisProcess(UUID.randomUUID().toString(), "the command `" + command + "`");
  }
}
