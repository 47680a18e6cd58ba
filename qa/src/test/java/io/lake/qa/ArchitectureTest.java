package io.lake.qa;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaCodeUnit;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.JavaType;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The directions in which shipped modules and packages may depend on each other. */
class ArchitectureTest {
  private static final String INTERNAL = "io.lake..internal..";
  private static final String SPI = "io.lake.table.spi..";

  /** The packages of table-core, from low to high. */
  private static final List<String> CORE_LAYERS =
      Stream.of(
              "spi.common",
              "spi.storage",
              "internal.storage",
              "spi.location",
              "internal.storage.hadoop",
              "spi.data",
              "internal.datum",
              "spi.table",
              "internal.timeline",
              "internal.layout",
              "internal.key",
              "spi.write",
              "spi.scan",
              "internal.parquet",
              "internal.records",
              "internal.basefile",
              "internal.log",
              "internal.tombstone",
              "internal.merge",
              "internal.write",
              "internal.journal",
              "internal.scan",
              "internal.lookup",
              "internal.complete",
              "internal.owner",
              "internal.compact",
              "internal.retention",
              "internal.request",
              "internal.admin",
              "internal.adopt",
              "spi.sync",
              "internal.view",
              "spi.sync.options",
              "internal.erase",
              "internal.session",
              "spi.commit",
              "spi.read",
              "spi.values",
              "spi.request",
              "spi.status")
          .map(name -> "io.lake.table." + name)
          .toList();

  private static final int MOST_CORE_TYPES = 60;

  private static JavaClasses shipped;

  @BeforeAll
  static void importEveryShippedModule() throws IOException {
    shipped =
        new ClassFileImporter()
            .importPaths(
                shippedModules().stream().map(module -> module.resolve("target/classes")).toList());
  }

  private static List<Path> shippedModules() throws IOException {
    try (Stream<Path> modules = Files.list(Project.ROOT)) {
      return modules
          .filter(module -> !module.endsWith("qa"))
          .filter(module -> Files.isDirectory(module.resolve("src/main/java")))
          .toList();
    }
  }

  @Test
  void nothingUsesHudi() {
    noClasses().should().dependOnClassesThat().resideInAPackage("org.apache.hudi..").check(shipped);
  }

  @Test
  void tableCoreAndSyncDoNotUseFlink() {
    noClasses()
        .that()
        .resideInAnyPackage("io.lake", "io.lake.table..", "io.lake.sync..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.apache.flink..", "io.lake.index..", "io.lake.flink..")
        .check(shipped);
  }

  @Test
  void modulesDependDownwards() {
    checkLayers(
        List.of(
            "io.lake.table..",
            "io.lake.index..",
            "io.lake.flink..",
            "io.lake.ingest..",
            "io.lake.replicate..",
            "io.lake.cli.."));
  }

  @Test
  void tableCorePackagesDependDownwards() {
    checkLayers(CORE_LAYERS);
    assertThat(shipped.stream().map(JavaClass::getPackageName).distinct())
        .filteredOn(name -> name.startsWith("io.lake.table."))
        .containsExactlyInAnyOrderElementsOf(CORE_LAYERS);
  }

  /** Reads the sources, since a constant or a link in a comment leaves no trace in a class. */
  @Test
  void otherModulesUseFewTypesOfTableCoreAndNoInternalOne() throws IOException {
    Pattern type = Pattern.compile("io\\.lake\\.(table\\.([a-z]+\\.)*)?[A-Z]\\w*");
    Set<String> used = new TreeSet<>();
    for (Path module : shippedModules()) {
      if (!module.endsWith("table-core")) {
        try (Stream<Path> files = Files.walk(module.resolve("src/main/java"))) {
          for (Path file : files.filter(Files::isRegularFile).toList()) {
            type.matcher(Files.readString(file)).results().forEach(name -> used.add(name.group()));
          }
        }
      }
    }
    assertThat(used)
        .hasSizeBetween(1, MOST_CORE_TYPES)
        .noneMatch(name -> name.contains(".internal."));
    noClasses()
        .that()
        .resideOutsideOfPackage("io.lake.table..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.lake.table.internal..")
        .check(shipped);
  }

  @Test
  void packagesHaveNoCycles() {
    slices().matching("io.(**)").should().beFreeOfCycles().check(shipped);
  }

  @Test
  void everyPackageIsNullMarked() {
    assertThat(shipped.stream().map(JavaClass::getPackage).distinct())
        .isNotEmpty()
        .allMatch(p -> p.isAnnotatedWith(NullMarked.class), "has a @NullMarked package-info");
  }

  @Test
  void onlyLakeItselfUsesInternals() {
    noClasses()
        .that()
        .resideOutsideOfPackages(
            "io.lake.table..",
            "io.lake.index..",
            "io.lake.flink..",
            "io.lake.sync..",
            "io.lake.ingest..",
            "io.lake.replicate..",
            "io.lake.cli..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(INTERNAL, SPI)
        .because("examples show the public API")
        .check(shipped);
  }

  @Test
  void publicSignaturesExposeNoInternalType() {
    List<JavaClass> api = shipped.stream().filter(ArchitectureTest::isApi).toList();
    assertThat(api).isNotEmpty();
    assertThat(
            api.stream()
                .flatMap(
                    type ->
                        signatureTypes(type)
                            .flatMap(used -> used.getAllInvolvedRawTypes().stream())
                            .filter(resideInAPackage(INTERNAL))
                            .map(used -> type.getName() + " exposes " + used.getName())))
        .isEmpty();
  }

  private static void checkLayers(List<String> lowToHigh) {
    assertThat(lowToHigh)
        .as("layers that have classes")
        .allMatch(layer -> shipped.stream().anyMatch(resideInAPackage(layer)));
    for (int i = 0; i < lowToHigh.size() - 1; i++) {
      noClasses()
          .that()
          .resideInAPackage(lowToHigh.get(i))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(lowToHigh.subList(i + 1, lowToHigh.size()).toArray(String[]::new))
          .check(shipped);
    }
  }

  private static boolean isApi(JavaClass type) {
    return isVisible(type.getModifiers())
        && !resideInAPackage(INTERNAL).test(type)
        && !resideInAnyPackage("io.lake.cli..", "io.lake.ingest..", "io.lake.replicate..")
            .test(type)
        && type.getEnclosingClass().map(ArchitectureTest::isApi).orElse(true);
  }

  private static Stream<JavaType> signatureTypes(JavaClass type) {
    List<JavaType> types = new ArrayList<>(type.getInterfaces());
    type.getSuperclass().ifPresent(types::add);
    types.addAll(type.getTypeParameters());
    type.getFields().stream()
        .filter(field -> isVisible(field.getModifiers()))
        .forEach(field -> types.add(field.getType()));
    for (JavaCodeUnit unit : type.getCodeUnits()) {
      if (isVisible(unit.getModifiers())) {
        types.add(unit.getReturnType());
        types.addAll(unit.getParameterTypes());
        types.addAll(unit.getExceptionTypes());
      }
    }
    return types.stream();
  }

  private static boolean isVisible(Set<JavaModifier> modifiers) {
    return modifiers.contains(JavaModifier.PUBLIC) || modifiers.contains(JavaModifier.PROTECTED);
  }
}
