package io.lake.table.internal.adopt;

import io.lake.table.internal.compact.Compactions;
import io.lake.table.internal.compact.RewritePlan;
import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.Holder;
import io.lake.table.internal.journal.Journal;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.journal.TimelineChecks;
import io.lake.table.internal.journal.Transaction;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.merge.MergeRules;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.owner.WriteAccess;
import io.lake.table.internal.timeline.Timeline;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.table.TableDefinition.IndexScope;
import io.lake.table.spi.table.TableSettings;
import java.io.IOException;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Converts a Hudi table whose writers have stopped into one that Lake can write, in place.
 *
 * <p>The first change marks the table's properties, so that no job starts, and the last removes the
 * mark. Readers see the same rows after every step, and each step goes by the table as it finds it,
 * so an adoption that was cut short is finished by running it again.
 */
public record Adoption(Storage storage, Holder holder, Clock clock, long memoryBytes) {

  /**
   * Announces every step before the first change. Returns false if there is nothing to do.
   *
   * @param scope null to keep Lake's, or else to go by the rows
   */
  public boolean run(
      @Nullable IndexScope scope, Consent consent, boolean dryRun, Consumer<String> announce)
      throws IOException {
    if (isAdopted(scope)) {
      return false;
    }
    AdoptionSurvey survey = AdoptionSurvey.of(storage, scope, consent, memoryBytes, clock);
    if (dryRun) {
      survey.steps().forEach(announce);
      return true;
    }
    try (TableOwner owner = TableOwner.takeOverToAdopt(storage, holder, clock)) {
      if (hasChanged(survey) && survey.listed().properties().tableId() != null) {
        // The takeover has finished what Lake's last owner left half done.
        survey = AdoptionSurvey.of(storage, scope, consent, memoryBytes, clock);
      }
      survey.steps().forEach(announce);
      record(owner, survey);
    }
    // A new owner counts its times on from those that the journal has just learnt.
    try (TableOwner owner = TableOwner.takeOverToAdopt(storage, holder, clock)) {
      MergeRules rules = survey.listed().snapshot().mergeRules();
      if (rules.orderingColumn() != null) {
        retireLogs(owner, rules, consent.history());
      }
      owner.runExclusively(state -> WriteAccess.checkTimeline(storage, state));
      TableProperties.require(storage).finishAdoption(storage);
      storage.deleteTree(owner.staging().directory());
    }
    return true;
  }

  static InstantTime lastCommit(Timeline timeline) {
    List<TimelineInstant> commits = timeline.commits();
    return commits.get(commits.size() - 1).time();
  }

  private boolean isAdopted(@Nullable IndexScope scope) throws IOException {
    TableProperties properties = TableProperties.require(storage);
    if (WriteAccess.obstacle(properties) != null
        || (scope != null && scope != properties.definition().indexScope())) {
      return false;
    }
    Timeline listed = Timeline.load(storage, TableProperties.TIMELINE);
    TableState state = Journal.read(storage).map(Journal::state).orElseGet(TableState::new);
    return state.timeline().equals(listed) && !TimelineChecks.anyAltered(storage, state);
  }

  private boolean hasChanged(AdoptionSurvey survey) throws IOException {
    return !Timeline.load(storage, TableProperties.TIMELINE)
        .equals(survey.listed().snapshot().timeline());
  }

  private void record(TableOwner owner, AdoptionSurvey survey) throws IOException {
    TableDefinition before = survey.listed().snapshot().definition();
    TableProperties properties = survey.listed().properties();
    boolean rekeyed =
        properties.isBeingAdopted() || before.indexScope() != survey.definition().indexScope();
    Transaction entry =
        owner.exclusively(state -> new JournalImport(owner, survey.listed(), state).build(rekeyed));
    if (hasChanged(survey)) {
      throw AdoptionSurvey.refusal(
          storage,
          "its timeline changed just now. Stop every writer and table service, and try again.");
    }
    TableSettings.remember(storage, survey.settings());
    properties.beginAdoption(storage, survey.definition(), owner.epoch());
    // Hudi would trust an outdated metadata table if it were switched on again.
    for (String directory : List.of("metadata", ".index_defs", ".temp")) {
      storage.deleteTree(".hoodie/" + directory);
    }
    owner.publish(entry);
  }

  /** Logs that were written for event-time merging give other rows when merged by commit time. */
  private void retireLogs(TableOwner owner, MergeRules rules, boolean dropHistory)
      throws IOException {
    owner.times().settleAll();
    Compactions compactions = new Compactions(owner);
    for (Optional<RewritePlan> plan = compactions.plan(Compactions.EVERYTHING);
        plan.isPresent();
        plan = compactions.plan(Compactions.EVERYTHING)) {
      plan.get().run(owner, rules, memoryBytes);
    }
    owner.runExclusively(
        state -> {
          if (dropHistory && state.files().stream().anyMatch(DataFile::isLog)) {
            Edit cut = new Edit.SetMark(Edit.Mark.EARLIEST_RETAINED, lastCommit(state.timeline()));
            owner.publish(new Transaction().edit(cut));
          }
        });
  }
}
