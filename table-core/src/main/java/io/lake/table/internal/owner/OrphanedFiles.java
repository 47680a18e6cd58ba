package io.lake.table.internal.owner;

import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.Holder;
import io.lake.table.spi.table.Job;
import java.io.IOException;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Finds the files that earlier owners staged and that will never be committed. */
public final class OrphanedFiles {
  private OrphanedFiles() {}

  /** For a job that has published the work of its checkpoint. */
  public static void dropForJob(TableOwner owner) throws IOException {
    drop(owner, earlier -> isUselessToJob(owner.holder(), earlier));
  }

  static void dropForCommand(TableOwner owner) throws IOException {
    drop(owner, OrphanedFiles::isInNoCheckpoint);
  }

  /**
   * A batch job does not run its finished writers again. And what another leader of a job staged
   * stays until this one has completed a checkpoint: only that proves that it is not the deposed
   * one of the two.
   *
   * @param earlier null if the journal no longer knows who it was
   */
  static boolean isUselessToJob(Holder job, @Nullable Holder earlier) {
    return earlier == null
        || !job.isSameJob(earlier)
        || (job.recovery() != Job.Recovery.BATCH && job.attempt() == earlier.attempt());
  }

  static boolean isInNoCheckpoint(@Nullable Holder earlier) {
    return earlier != null && earlier.recovery() != Job.Recovery.CHECKPOINT;
  }

  static @Nullable Holder holderOf(long epoch, Map<Long, Edit.TakeOver> owners) {
    Edit.TakeOver owner = owners.get(epoch);
    return owner == null ? null : owner.holder();
  }

  private static void drop(TableOwner owner, Predicate<@Nullable Holder> useless)
      throws IOException {
    Map<Long, Edit.TakeOver> owners = owner.exclusively(state -> Map.copyOf(state.owners()));
    owner.staging().dropEarlierEpochs(epoch -> useless.test(holderOf(epoch, owners)));
  }
}
