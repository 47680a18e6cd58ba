package io.lake.table.internal.request;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The owner's end of the exchange. For one thread. */
public final class Inbox {
  private static final byte[] CLAIM = "taken".getBytes(UTF_8);

  private final TableOwner owner;
  private final Storage storage;

  /** Tells senders that this owner takes requests. */
  public Inbox(TableOwner owner) throws IOException {
    this.owner = owner;
    this.storage = owner.storage();
    storage.replace(Ticket.OPEN, Ticket.signOf(owner.holder()));
  }

  /** Says that no job is meant to be running. */
  public static void close(TableOwner owner) throws IOException {
    owner.checkNotFenced();
    owner.storage().delete(Ticket.OPEN);
  }

  /**
   * The last takeover of the streaming job that has opened the inbox and not closed it, unless
   * another job has read on in its source since.
   */
  public static Optional<Edit.TakeOver> streamingJob(Storage storage, TableState state)
      throws IOException {
    byte[] sign;
    try {
      sign = storage.read(Ticket.OPEN);
    } catch (NoSuchFileException none) {
      return Optional.empty();
    }
    return state.owners().descendingMap().values().stream()
        .filter(job -> Arrays.equals(sign, Ticket.signOf(job.holder())))
        .findFirst()
        .filter(
            job ->
                Optional.ofNullable(state.owners().higherEntry(job.epoch()))
                    .filter(
                        next ->
                            job.epoch() < state.lastWritingEpoch()
                                && state
                                    .positions()
                                    .movedAfter(InstantTime.ofEpochMilli(next.getValue().at() - 1)))
                    .isEmpty());
  }

  /**
   * The requests that have no answer, oldest first. It deletes those whose senders have died.
   *
   * @param spared a request whose files the writers may be reading
   */
  public List<Ticket> waiting(@Nullable Ticket spared) throws IOException {
    Map<Ticket, Long> sentAt = new HashMap<>();
    for (String id : idsIn(storage)) {
      List<Storage.Child> files = storage.list(Ticket.ROOT + "/" + id);
      if ((spared == null || !id.equals(spared.id()))
          && dropIfDead(storage, id, files, owner.clock())) {
        continue;
      }
      Set<String> paths =
          files.stream()
              .map(file -> Ticket.ROOT + "/" + id + "/" + file.name())
              .collect(Collectors.toSet());
      for (Storage.Child file : files) {
        if (file.name().startsWith(Ticket.ASK)) {
          Ticket ticket = new Ticket(id, file.name().substring(Ticket.ASK.length()));
          if (!paths.contains(ticket.answer())) {
            sentAt.put(ticket, file.modified());
          }
        }
      }
    }
    return sentAt.entrySet().stream()
        .sorted(Map.Entry.comparingByValue())
        .map(Map.Entry::getKey)
        .toList();
  }

  /** For a command: deletes the files of senders that have died. */
  public static void dropDead(TableOwner owner) throws IOException {
    for (String id : idsIn(owner.storage())) {
      dropIfDead(owner.storage(), id, owner.storage().list(Ticket.ROOT + "/" + id), owner.clock());
    }
  }

  /** Empty if it has been withdrawn. */
  public Optional<Request> read(Ticket ticket) throws IOException {
    try {
      return Optional.of(RequestCodec.request(storage.read(ticket.ask())));
    } catch (NoSuchFileException withdrawn) {
      return Optional.empty();
    }
  }

  /** Returns false if the sender has withdrawn the request. Otherwise it no longer can. */
  public boolean claim(Ticket ticket) throws IOException {
    try {
      // A sender that has won deletes the request, and then its claim.
      return (storage.createIfAbsent(ticket.claim(), CLAIM)
              || Arrays.equals(storage.read(ticket.claim()), CLAIM))
          && storage.exists(ticket.ask());
    } catch (NoSuchFileException withdrawn) {
      return false;
    }
  }

  /** Notes that this owner begins a request, and returns how many have. */
  public long begin(Ticket ticket) throws IOException {
    storage.write(ticket.taken(owner.epoch()), new byte[0]);
    return storage.list(ticket.directory()).stream()
        .filter(file -> file.name().startsWith(Ticket.TAKEN))
        .count();
  }

  public boolean hasAll(Ticket ticket, Request.Statement statement) throws IOException {
    Map<String, Long> missing = statement.lengths();
    storage
        .list(ticket.directory())
        .forEach(file -> missing.remove(ticket.directory() + "/" + file.name(), file.length()));
    return missing.isEmpty();
  }

  public void answer(Ticket ticket, Answer answer) throws IOException {
    // An owner that has been replaced does not know what the new one has done.
    owner.checkNotFenced();
    storage.replace(ticket.answer(), RequestCodec.encode(answer));
  }

  /** The directories in which senders have staged rows. */
  public static List<String> directoriesWithRows(Storage storage) throws IOException {
    List<String> directories = new ArrayList<>();
    for (String id : idsIn(storage)) {
      if (storage.list(Ticket.ROOT + "/" + id).stream()
          .anyMatch(file -> !Ticket.isSignal(file.name()))) {
        directories.add(Ticket.ROOT + "/" + id);
      }
    }
    return directories;
  }

  private static List<String> idsIn(Storage storage) throws IOException {
    return storage.list(Ticket.ROOT).stream()
        .filter(Storage.Child::directory)
        .map(Storage.Child::name)
        .toList();
  }

  private static boolean dropIfDead(
      Storage storage, String id, List<Storage.Child> files, Clock clock) throws IOException {
    long silentSince = clock.millis() - Sender.PATIENCE.toMillis();
    boolean dead =
        !files.isEmpty() && files.stream().allMatch(file -> file.modified() < silentSince);
    if (dead) {
      storage.deleteTree(Ticket.ROOT + "/" + id);
    }
    return dead;
  }
}
