package io.lake.qa.manual;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lake.qa.Await;
import io.lake.qa.JavaProcess;
import io.lake.qa.LakeCommand;
import io.lake.qa.Ports;
import io.lake.qa.Project;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.status.TableStatus;
import java.io.File;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogType;

/**
 * Real jobs in real trouble, as {@code lake status} and a real Chromium show them. Screenshots go
 * to {@code qa/target}.
 */
@Tag("heavy")
class HealthPageTest {
  private static final String MARKUP = "<img src=x onerror=document.title=1>";
  private static final List<String> REGIONS =
      List.of("emea", "emea", "emea", "americas", "americas", "apac");

  @TempDir Path directory;
  private final List<JavaProcess> started = new ArrayList<>();
  private final Random random = new Random(1);
  private ChromeDriver browser;
  private int files;

  @AfterEach
  void stopEverything() throws IOException {
    if (browser != null) {
      browser.quit();
    }
    for (JavaProcess process : started) {
      process.kill();
    }
  }

  @Test
  void troubleShowsInTheCommandAndOnThePage() throws Exception {
    Path orders = directory.resolve("warehouse/shop/orders");
    Path odd = directory.resolve("warehouse/shop/" + MARKUP);
    arrive("1,placed,0,emea,false\n");
    JavaProcess job =
        start(
            "ingest",
            "--source=" + input(),
            "--table=" + orders,
            "--key=id",
            "--ordering=version",
            "--partition=region",
            "--delete-field=gone",
            "--continuous",
            "--commit-interval=100ms",
            "--bad-rows=set-aside",
            "--sync=iceberg.enabled=true");
    for (int version = 1; version <= 40; version++) {
      stream(orders, version);
    }
    Await.until(
        "the sync", () -> Long.valueOf(0).equals(statusOf(orders).facts().get("sync_lag_seconds")));
    assertThat(run(0, "status", "--table=" + orders, "--check")).contains("running");
    run(
        0,
        "sql",
        "-e",
        "CREATE CATALOG c WITH ('type' = 'lake', 'warehouse' = '"
            + directory
            + "/warehouse'); ALTER TABLE c.shop.orders ADD coupon STRING");

    int closed;
    try (ServerSocket free = Ports.reserve()) {
      closed = free.getLocalPort();
    }
    Path values =
        Files.writeString(directory.resolve("odd.csv"), "id,v\n9007199254740993," + MARKUP + "\n");
    JavaProcess stuck =
        start(
            "ingest",
            "--source=" + values,
            "--table=" + odd,
            "--key=id",
            "--partition=v",
            "--continuous",
            "--commit-interval=1s",
            "--sync=iceberg.uri=http://127.0.0.1:" + closed,
            "--sync=iceberg.table=odd");
    Await.untilAsserted(
        () ->
            assertThat(statusOf(odd).problems())
                .as(stuck.output())
                .extracting(TableStatus.Problem::kind)
                .containsExactly("sync"));
    Await.until("its row", () -> !statusOf(odd).partitions().isEmpty());
    stuck.stop();
    assertThat(statusOf(odd).facts()).containsEntry("writer_state", "stopped");

    JavaProcess ui = start("ui", "--warehouse=" + directory.resolve("warehouse"), "--port=0");
    String address =
        Await.value(
            "the address",
            () -> ui.output().lines().filter(line -> line.startsWith("http")).findFirst());
    assertThat(statusLine(address, "GET /api/tables", "evil.example")).contains("403");
    assertThat(statusLine(address, "POST /api/tables", "localhost")).contains("405");
    assertThat(statusLine(address, "GET /api/table?table=shop/../shop/orders", "localhost"))
        .contains("404");
    openBrowser(address);
    awaitText("tables", "shop/orders", MARKUP, "sync is stuck");
    screenshot("overview");
    WebElement link = browser.findElement(By.linkText("shop/orders"));

    press(Keys.TAB, Keys.ENTER);
    awaitText("partitions", "img src");
    lookUp("9007199254740993");
    awaitText("versions", "9007199254740993", MARKUP);
    assertThat(browser.findElements(By.tagName("img"))).isEmpty();

    browser.navigate().back();
    Await.until("the overview", () -> browser.findElement(By.id("overview")).isDisplayed());
    // Refreshes have changed the ages beside the link, and must have left the link itself.
    link.click();
    awaitText("schema", "coupon string", "version long");
    assertThat(browser.findElement(By.id("health")).getText()).isEqualTo("healthy");
    String last = browser.findElement(By.id("commit")).getText();
    press(Keys.TAB, Keys.ARROW_LEFT, Keys.ARROW_LEFT);
    assertThat(browser.findElement(By.id("commit")).getText())
        .isNotEqualTo(last)
        .contains("by Flink job");
    lookUp("1");
    awaitText("versions", "_instant", "emea");

    arrive("no number,placed,0,emea,false\n");
    Await.until("the bad row", () -> !statusOf(orders).isHealthy());
    job.kill();
    awaitText("problems", "is dead", "1 row is set aside");
    assertThat(run(1, "status", "--warehouse=" + directory.resolve("warehouse"), "--check"))
        .contains("is dead", "Start it again", "set aside", "has failed or been stopped");
    screenshot("table");
    run(
        0,
        "sql",
        "-e",
        "CREATE CATALOG c WITH ('type' = 'lake', 'warehouse' = '"
            + directory
            + "/warehouse'); INSERT INTO c.shop.orders (id, status) VALUES (1, 'mended')");
    assertThat(statusOf(orders).facts()).containsEntry("writer_state", "stopped");

    browser.executeCdpCommand(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", 360, "height", 1500, "deviceScaleFactor", 1, "mobile", false));
    assertThat(browser.executeScript("return document.documentElement.scrollWidth <= innerWidth"))
        .isEqualTo(true);
    screenshot("narrow");
    assertThat(
            (List<?>)
                browser.executeScript(
                    "return performance.getEntriesByType('resource').map(entry => entry.name)"))
        .isNotEmpty()
        .allMatch(url -> url.toString().startsWith(address));
    assertThat(browser.manage().logs().get(LogType.BROWSER).getAll()).isEmpty();
  }

  /** Has the job commit one file of changes. */
  private void stream(Path table, int version) throws Exception {
    StringBuilder rows =
        new StringBuilder(
            version % 15 == 0
                ? "1," + (version < 20 ? "paid," : "shipped,") + version + ",emea,false\n"
                : "");
    for (int left = 300 + random.nextInt(300); left > 0; left--) {
      int id = 2 + random.nextInt(400 * version);
      rows.append(
          "%d,placed,%d,%s,%b%n"
              .formatted(
                  id,
                  random.nextInt(12) == 0 ? 0 : version,
                  REGIONS.get((id + random.nextInt(12) / 11) % REGIONS.size()),
                  random.nextInt(8) == 0));
    }
    Object before = statusOf(table).facts().get("last_commit");
    arrive(rows.toString());
    Await.until(
        "a commit", () -> !Objects.equals(before, statusOf(table).facts().get("last_commit")));
  }

  private Path input() throws IOException {
    return Files.createDirectories(directory.resolve("input"));
  }

  private void arrive(String rows) throws IOException {
    Path file =
        Files.writeString(directory.resolve("next.csv"), "id,status,version,region,gone\n" + rows);
    Files.setLastModifiedTime(file, FileTime.fromMillis(System.currentTimeMillis() - 600_000));
    Files.move(file, input().resolve("%04d.csv".formatted(files++)));
  }

  private static TableStatus statusOf(Path table) {
    return TableStatus.ofAny(TableLocation.of(table.toString()));
  }

  private JavaProcess start(String command, String... flags) throws IOException {
    JavaProcess process = LakeCommand.start(directory, "1g", command, List.of(flags));
    started.add(process);
    return process;
  }

  private String run(int status, String command, String... flags) throws Exception {
    JavaProcess process = start(command, flags);
    assertThat(process.process().waitFor()).as(process.output()).isEqualTo(status);
    return process.output();
  }

  private static String statusLine(String address, String request, String host) throws IOException {
    URI server = URI.create(address);
    try (Socket socket = new Socket(server.getHost(), server.getPort())) {
      socket
          .getOutputStream()
          .write(
              (request + " HTTP/1.1\r\nHost: " + host + "\r\nConnection: close\r\n\r\n")
                  .getBytes(UTF_8));
      return new String(socket.getInputStream().readAllBytes(), UTF_8)
          .lines()
          .findFirst()
          .orElseThrow();
    }
  }

  private void openBrowser(String address) {
    ChromeOptions options =
        new ChromeOptions()
            .setBinary(onPath("chromium"))
            .addArguments(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--disable-dev-shm-usage",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--window-size=1150,1230",
                "--user-data-dir=" + directory.resolve("browser"));
    if (System.getProperty("user.name").equals("root")) {
      options.addArguments("--no-sandbox");
    }
    browser =
        new ChromeDriver(
            new ChromeDriverService.Builder().usingDriverExecutable(onPath("chromedriver")).build(),
            options);
    browser.get(address);
  }

  private static File onPath(String program) {
    return Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
        .map(directory -> new File(directory, program))
        .filter(File::canExecute)
        .findFirst()
        .orElseThrow(() -> new AssertionError("Install " + program + ", as .ci/run does."));
  }

  private void press(CharSequence... keys) {
    new Actions(browser).sendKeys(keys).perform();
  }

  private void lookUp(String key) {
    browser.findElement(By.cssSelector("#lookup input")).sendKeys(key, Keys.ENTER);
  }

  private void awaitText(String id, String... parts) throws Exception {
    Await.untilAsserted(() -> assertThat(browser.findElement(By.id(id)).getText()).contains(parts));
  }

  private void screenshot(String name) throws IOException {
    Files.write(
        Project.ROOT.resolve("qa/target/ui-" + name + ".png"),
        browser.getScreenshotAs(OutputType.BYTES));
  }
}
