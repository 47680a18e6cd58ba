package io.lake.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.lake.flink.internal.options.LakeOptions;
import io.lake.flink.internal.options.OptionParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.flink.util.TimeUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import picocli.CommandLine;
import picocli.CommandLine.ParseResult;

/** What can be checked of the Kubernetes example without Kubernetes. */
class KubernetesExampleTest {
  private static final Path ROOT = Path.of(System.getProperty("lake.root"));
  private static final Path EXAMPLE = ROOT.resolve("examples/kubernetes");

  private JsonNode spec;

  @BeforeEach
  void load() throws IOException {
    Object yaml =
        new Load(LoadSettings.builder().build())
            .loadFromString(Files.readString(EXAMPLE.resolve("flink-deployment.yaml")));
    spec = new ObjectMapper().<JsonNode>valueToTree(yaml).get("spec");
  }

  @Test
  void theCommandAndTheSinkAcceptTheArguments() {
    List<String> args = new ArrayList<>();
    spec.at("/job/args").forEach(arg -> args.add(arg.textValue()));
    CommandLine ingest = new CommandLine(new IngestCommand());
    assertThat(args.remove(0)).isEqualTo(ingest.getCommandName());

    ParseResult parsed = ingest.parseArgs(args.toArray(String[]::new));

    assertThat(parsed.hasMatchedOption("--continuous")).isTrue();
    assertThat(TimeUtils.parseDuration(parsed.matchedOptionValue("--commit-interval", "")))
        .isEqualTo(Duration.ofMinutes(1));
    Map<String, String> options = new HashMap<>(parsed.matchedOptionValue("--option", Map.of()));
    parsed
        .matchedOptionValue("--sync", Map.<String, String>of())
        .forEach((key, value) -> options.put("sync." + key, value));
    OptionParser.parse(options, LakeOptions.WRITE);
    String secret = spec.at("/podTemplate/spec/containers/0/volumeMounts/0/mountPath").textValue();
    assertThat(options)
        .containsKey("sync.bigquery.dataset")
        .containsEntry("gcp.credentials-file", secret + "/key.json");
  }

  @Test
  void theImageTakesJarsThatAreShippedAndHoldsTheJob() throws IOException {
    String dockerfile = Files.readString(EXAMPLE.resolve("Dockerfile"));
    String shipped = Files.readString(ROOT.resolve("dist/src/jars.xml"));
    assertThat(Pattern.compile("flink(/lake-[a-z-]+\\.jar)").matcher(dockerfile).results())
        .isNotEmpty()
        .allSatisfy(jar -> assertThat(shipped).contains(jar.group(1)));

    Path job = Path.of(spec.at("/job/jarURI").textValue().replace("local://", ""));
    assertThat(dockerfile).contains(job.getFileName() + " " + job.getParent() + "/");
  }
}
