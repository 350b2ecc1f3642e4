package org.rowmatch.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;
import org.rowmatch.Model;
import org.rowmatch.ModelSource;

/**
 * A model and its tables as a ZIP file, which is how new rules travel. Any tool can make one, and
 * unlike a serialized object it cannot run code in whoever reads it.
 */
public final class RuleArchive {
  private static final String MODEL = "model.toml";
  private static final int MOST_MEGABYTES = 256;
  private static final int MOST_FILES = 10_000;

  final String text;

  /** The other files, by their paths from the model's folder. */
  final Map<String, byte[]> files = new LinkedHashMap<>();

  /** The archive of a model and all its tables. */
  public static byte[] of(Model model) {
    ModelSource source = model.source();
    var bytes = new ByteArrayOutputStream();
    try (var zip = new ZipOutputStream(bytes)) {
      zip.putNextEntry(new ZipEntry(MODEL));
      zip.write(source.text().orElseThrow().getBytes(UTF_8));
      for (var table : source.tables().entrySet()) {
        zip.putNextEntry(new ZipEntry(table.getKey()));
        zip.write(table.getValue());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  RuleArchive(byte[] archive) throws RefusedException {
    Map<String, byte[]> entries = unzip(archive);
    String model = modelAmong(entries);
    try {
      text = UTF_8.newDecoder().decode(ByteBuffer.wrap(entries.remove(model))).toString();
    } catch (IOException e) {
      throw new RefusedException("`" + model + "` is not UTF-8", e);
    }
    String folder = model.substring(0, model.lastIndexOf('/') + 1);
    entries.forEach((path, content) -> files.put(relative(path, folder), content));
    // A table is looked for under the very name that the model gives it.
    entries.forEach((path, content) -> files.putIfAbsent("./" + relative(path, folder), content));
  }

  private static Map<String, byte[]> unzip(byte[] archive) throws RefusedException {
    var entries = new LinkedHashMap<String, byte[]>();
    int room = MOST_MEGABYTES << 20;
    try (var zip = new ZipInputStream(new ByteArrayInputStream(archive))) {
      for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
        byte[] content = zip.readNBytes(room + 1);
        room -= content.length;
        if (room < 0 || entries.size() == MOST_FILES) {
          throw new RefusedException(
              "the archive holds more than " + MOST_MEGABYTES + " MB or " + MOST_FILES + " files");
        }
        if (entries.put(entry.getName(), content) != null) {
          throw new RefusedException("the archive holds `" + entry.getName() + "` twice");
        }
      }
    } catch (IOException | IllegalArgumentException e) {
      throw new RefusedException("the ZIP file is damaged: " + e.getMessage(), e);
    }
    if (entries.isEmpty()) {
      throw new RefusedException("new rules are a ZIP file of a model and its tables; this is not");
    }
    return entries;
  }

  private static String modelAmong(Map<String, byte[]> entries) throws RefusedException {
    // macOS adds a hidden twin of each file.
    List<String> all =
        entries.keySet().stream()
            .filter(path -> path.endsWith(".toml") && !("/" + path).contains("/._"))
            .toList();
    List<String> usual = all.stream().filter(path -> ("/" + path).endsWith("/" + MODEL)).toList();
    List<String> models = usual.isEmpty() ? all : usual;
    if (models.size() != 1) {
      throw new RefusedException(
          "the archive needs one `model.toml`, or else one .toml file, but has " + all);
    }
    return models.get(0);
  }

  private static String relative(String path, String folder) {
    if (path.startsWith(folder)) {
      return path.substring(folder.length());
    }
    String parent = folder.substring(0, folder.lastIndexOf('/', folder.length() - 2) + 1);
    return "../" + relative(path, parent);
  }
}
