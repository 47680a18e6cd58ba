<?xml version="1.0" encoding="UTF-8"?>
<!-- Gathers the command's jars in target/libexec, for the archive, and Flink's in target/flink. -->
<project name="jars" default="all">
  <property name="libexec" location="${project.build.directory}/libexec"/>
  <property name="lib" location="${libexec}/lib"/>
  <property name="root" location="${project.build.directory}/../.."/>

  <!-- Rewrites a jar without some entries. The rest are stored uncompressed by default: the archive
       then compresses the jar as one stream, to about two thirds of what class by class gives. -->
  <macrodef name="repack">
    <attribute name="jar"/>
    <attribute name="without" default=""/>
    <attribute name="compress" default="false"/>
    <sequential>
      <local name="name"/>
      <basename property="name" file="@{jar}"/>
      <delete file="${lib}/${name}"/>
      <zip destfile="${lib}/${name}" compress="@{compress}">
        <zipfileset src="@{jar}" excludes="@{without}"/>
      </zip>
    </sequential>
  </macrodef>

  <target name="all" depends="command,flink"/>

  <target name="command">
    <delete dir="${libexec}"/>
    <copy todir="${lib}" flatten="true">
      <restrict>
        <path refid="maven.runtime.classpath"/>
        <name name="*.jar"/>
      </restrict>
    </copy>
    <move file="${lib}/lake-cli.jar" todir="${libexec}"/>

    <!-- The Hive bundle holds these, in a tenth of the space. -->
    <delete>
      <fileset dir="${lib}" includes="lake-sync-hive-*,hive-*,libthrift-*,libfb303-*"/>
    </delete>
    <copy file="${root}/sync-hive/target/lake-hive-bundle.jar" todir="${lib}"/>

    <!-- flink-connector-files and flink-csv hold the same classes. -->
    <delete>
      <fileset dir="${lib}" includes="flink-connector-base-*"/>
    </delete>
    <repack jar="${org.apache.flink:flink-json:jar}" without="org/apache/flink/formats/common/"/>

    <!-- Native code stays for Linux, with glibc or musl, and macOS, on x86-64 and ARM64. -->
    <repack jar="${com.ververica:frocksdbjni:jar}" compress="true"
            without="*-linux32*,*-ppc64le*,*-win64*"/>
    <repack jar="${com.github.luben:zstd-jni:jar}" compress="true"
            without="aix/,freebsd/,win/,linux/arm/,linux/i386/,linux/loongarch64/,linux/mips*/,linux/ppc*/,linux/riscv*/,linux/s390x/"/>

    <repack jar="${com.google.cloud.bigdataoss:gcs-connector:jar:shaded}" without="${unused.gcs}"/>
    <repack jar="${org.apache.hadoop:hadoop-client-runtime:jar}" without="${unused.hadoop}"/>
    <!-- Whole: Hadoop's service files name classes of YARN, which a Kerberos client loads. -->
    <repack jar="${org.apache.hadoop:hadoop-client-api:jar}"/>

    <!-- Flink asks ICU only how wide a character is, which takes no locale or dictionary. -->
    <repack jar="${com.ibm.icu:icu4j:jar}" without="**/*.res,**/brkitr/,**/coll/"/>
    <!-- The command's Flink has no high availability, but its tasks use the Guava of this jar's Curator. -->
    <repack jar="${org.apache.flink:flink-shaded-zookeeper-3:jar}" without="org/apache/flink/shaded/zookeeper3/"/>

    <!-- The SQL planner is a jar in a jar. It brings Scala's compiler, but generates only Java. -->
    <property name="loader" location="${org.apache.flink:flink-table-planner-loader:jar}"/>
    <property name="planner" location="${project.build.directory}/planner"/>
    <basename property="loader.name" file="${loader}"/>
    <delete dir="${planner}"/>
    <unzip src="${loader}" dest="${planner}/loader"/>
    <move file="${planner}/loader/flink-table-planner.jar" todir="${planner}"/>
    <zip destfile="${planner}/loader/flink-table-planner.jar">
      <zipfileset src="${planner}/flink-table-planner.jar" excludes="scala/tools/"/>
    </zip>
    <delete file="${lib}/${loader.name}"/>
    <zip destfile="${lib}/${loader.name}" basedir="${planner}/loader" compress="false"/>
  </target>

  <!-- Each of these holds its own copy of libraries that the command has too. -->
  <target name="flink">
    <copy todir="${project.build.directory}/flink" flatten="true" overwrite="true">
      <filelist dir="${root}">
        <file name="flink-connector/target/lake-flink-bundle.jar"/>
        <file name="sync/target/lake-gcp-bundle.jar"/>
        <file name="sync-hive/target/lake-hive-bundle.jar"/>
        <file name="cli/target/lake-job.jar"/>
      </filelist>
    </copy>
  </target>
</project>
