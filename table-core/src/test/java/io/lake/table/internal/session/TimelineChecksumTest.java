package io.lake.table.internal.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.table.internal.admin.Verifier;
import io.lake.table.internal.adopt.Adoption;
import io.lake.table.internal.adopt.Consent;
import io.lake.table.internal.journal.Journal;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.timeline.MetadataReader;
import io.lake.table.testing.TableRows;
import io.lake.table.testing.TestJob;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A timeline file that was altered is noticed, even if it is still readable. */
class TimelineChecksumTest {
  private final Trial trial = new Trial();

  @Test
  void verifyNamesEveryFileThatWasAltered() throws IOException {
    trial.start();
    trial.commitBatches(62);
    trial.compact();
    trial.clock.advance(trial.settings.retention());
    trial.job.finish();
    Map<String, byte[]> files = trial.files.under(TableProperties.TIMELINE);
    files.keySet().removeIf(path -> path.matches(".*(requested|inflight|_version_)"));
    assertThat(files.keySet())
        .anyMatch(path -> path.endsWith(".parquet"))
        .anyMatch(path -> path.endsWith(".clean"));
    assertThat(Journal.read(trial.files).orElseThrow().state().checksums())
        .containsOnlyKeys(files.keySet());

    files.forEach(
        (path, content) -> trial.files.replace(path, Arrays.copyOf(content, content.length + 1)));
    List<String> problems = Verifier.verify(trial.files, 1 << 20);
    assertThat(files.keySet())
        .allSatisfy(
            path ->
                assertThat(problems)
                    .anyMatch(
                        problem -> problem.contains(path + " is damaged: it has been altered")));
  }

  @Test
  void readersAndArchivingStopAtACommitThatNamesAnotherFile() throws IOException {
    trial.start();
    trial.commitBatches(62);
    String path =
        trial.files.under(TableProperties.TIMELINE).keySet().stream()
            .filter(name -> name.endsWith(".deltacommit"))
            .skip(1)
            .findFirst()
            .orElseThrow();
    String content = new String(trial.files.read(path), StandardCharsets.ISO_8859_1);
    trial.files.replace(
        path, content.replace("group-0", "group-9").getBytes(StandardCharsets.ISO_8859_1));
    assertThat(MetadataReader.read(trial.files, path).toString()).contains("group-9");

    assertThatThrownBy(() -> TableRows.of(trial.files))
        .hasMessageContainingAll(path, "altered", "`lake adopt`");
    trial.job.maintain();
    assertThat(trial.files.exists(path)).isTrue();

    trial.files.replace(path, content.getBytes(StandardCharsets.ISO_8859_1));
    trial.job.maintain();
    assertThat(trial.files.exists(path)).isFalse();
    trial.assertFinishesRight();
  }

  @Test
  void adoptionAcceptsAnAlteredCommit() throws IOException {
    trial.start();
    trial.commitBatches(2);
    trial.crash();
    String path =
        trial.files.under(TableProperties.TIMELINE).keySet().stream()
            .filter(name -> name.endsWith(".deltacommit"))
            .skip(1)
            .findFirst()
            .orElseThrow();
    String content = new String(trial.files.read(path), StandardCharsets.ISO_8859_1);
    trial.files.replace(
        path, content.replace("UPSERT", "INSERT").getBytes(StandardCharsets.ISO_8859_1));
    assertThatThrownBy(() -> TableRows.of(trial.files)).hasMessageContaining("altered");

    assertThat(
            new Adoption(trial.files, TestJob.holder("adopt"), trial.clock, 1 << 20)
                .run(null, new Consent(false, false), false, step -> {}))
        .isTrue();
    assertThat(trial.assertWholeSnapshot()).isEqualTo(2);
    assertThat(Verifier.verify(trial.files, 1 << 20)).isEmpty();
  }
}
