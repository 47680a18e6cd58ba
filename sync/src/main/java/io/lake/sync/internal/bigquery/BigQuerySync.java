package io.lake.sync.internal.bigquery;

import io.lake.table.spi.sync.SyncSource;
import io.lake.table.spi.sync.SyncTable;
import io.lake.table.spi.sync.TableSync;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one table current in BigQuery. Most syncs replace a manifest and make no call. */
public final class BigQuerySync implements TableSync {
  private static final Logger LOG = LoggerFactory.getLogger(BigQuerySync.class);

  /** How long BigQuery is trusted to have kept what it was given. */
  private static final Duration RECHECK = Duration.ofMinutes(10);

  private static final int ATTEMPTS_WHEN_OVERTAKEN = 3;

  private final BigQuerySettings settings;
  private final Definitions definitions;
  private @Nullable Publication publication;
  private @Nullable Plan published;
  private List<Definition> defined = List.of();
  private List<String> notes = List.of();
  private long recheckAt;

  BigQuerySync(BigQuerySettings settings, BigQueryApi api) {
    this.settings = settings;
    this.definitions = new Definitions(api, settings.replace());
  }

  /** What one sync did. */
  public record Outcome(Plan plan, int statements) {}

  @Override
  public void sync(SyncSource source) throws IOException {
    List<String> now = publish(source).plan().notes();
    if (!now.equals(notes)) {
      now.forEach(note -> LOG.warn("Table {} in BigQuery: {}", source.storage().location(), note));
      notes = now;
    }
  }

  /** Syncs, and says what came of it. */
  public Outcome publish(SyncSource source) throws IOException {
    SyncTable table = source.snapshot();
    Publication files = publication(source, table);
    if (source.clock().millis() >= recheckAt) {
      published = null;
      defined = List.of();
    }
    Plan plan = plan(source, table);
    if (plan.equals(published)) {
      return new Outcome(plan, 0);
    }
    published = null;
    files.begin();
    String live = files.liveManifest();
    if (live == null) {
      // A sync that BigQuery refuses from the start must leave no pin.
      definitions.check(plan.definitions());
    }
    if (files.pin(table.pinAt())) {
      table = source.snapshot();
      plan = plan(source, table);
    }
    for (int attempt = 1; !files.write(plan, table); attempt++) {
      if (attempt == ATTEMPTS_WHEN_OVERTAKEN) {
        throw new IOException(
            "Another sync, such as a running job's, keeps publishing "
                + plan.queriedAs()
                + " first. Leave it to that one, or choose another name.");
      }
      files.begin();
      live = files.liveManifest();
      table = source.snapshot();
      plan = plan(source, table);
    }
    // While BigQuery is unreachable, the manifest that it reads still moves on, and so does the
    // pin.
    if (plan.manifestPath().equals(live)) {
      files.published(plan, table);
    }
    int statements = define(plan, source, live != null && !live.equals(plan.manifestPath()));
    files.published(plan, table);
    published = plan;
    return new Outcome(plan, statements);
  }

  @Override
  public void keepAlive(SyncSource source) throws IOException {
    if (publication != null) {
      publication.keepAlive();
    }
  }

  @Override
  public void close() {}

  private int define(Plan plan, SyncSource source, boolean switched) throws IOException {
    // A command may have pointed BigQuery at another manifest since these were defined.
    if (!switched && plan.definitions().equals(defined)) {
      return 0;
    }
    defined = List.of();
    int statements = definitions.apply(plan.definitions(), source);
    if (switched) {
      definitions.dropOthers(plan, source);
    }
    defined = plan.definitions();
    recheckAt = source.clock().millis() + RECHECK.toMillis();
    return statements;
  }

  private Publication publication(SyncSource source, SyncTable table) throws IOException {
    if (publication == null) {
      Publication first = new Publication(source, settings, table.definition());
      first.dropStaged();
      publication = first;
    }
    return publication;
  }

  private Plan plan(SyncSource source, SyncTable table) {
    return new Planner(settings, source.storage().location(), table).plan();
  }
}
