# A stock Flink with Lake's job jar. Build it in a clone, after `mvn package -DskipTests`:
#   docker build -f examples/kubernetes/Dockerfile -t my-registry/lake:0.1.0 dist/target
FROM flink:2.2.0-java17

COPY flink/lake-job.jar /opt/flink/usrlib/

# Flink's own plugin for Cloud Storage, which keeps the checkpoints there.
RUN mkdir /opt/flink/plugins/gs-fs-hadoop \
    && cp /opt/flink/opt/flink-gs-fs-hadoop-*.jar /opt/flink/plugins/gs-fs-hadoop/
