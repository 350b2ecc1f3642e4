package org.rowmatch.stream;

import java.io.Serializable;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.rowmatch.LiveModel;
import org.rowmatch.Model;
import org.rowmatch.ModelException;
import org.rowmatch.ModelSource;

/**
 * The model that a job is written against, and which all its later rules have to fit. They are held
 * to this one and not to each other, so any version that has served can be published again.
 */
public final class Contract implements Serializable {
  private static final long serialVersionUID = 1;

  private final ModelSource first;
  private final String firstHash;
  private final ArrayList<String> outputs;
  private transient Model shared;

  /** The contract of a job that starts with {@code first}, which may be closed afterwards. */
  public Contract(Model first) {
    this.first = first.source();
    firstHash = first.hash();
    outputs = outputsOf(first);
  }

  /** The hash of the first rules. */
  public String firstHash() {
    return firstHash;
  }

  /** The first rules, for the caller to close. */
  public Model loadFirst() {
    return Model.load(first);
  }

  /** The first rules, compiled once for all callers, who must not close them. */
  public synchronized Model sharedFirst() {
    if (shared == null) {
      shared = loadFirst();
    }
    return shared;
  }

  /** The names of a filter's ports, or of a flow's outputs. */
  public List<String> outputs() {
    return List.copyOf(outputs);
  }

  /** Throws {@link IllegalArgumentException} unless {@code name} is among the {@link #outputs}. */
  public void checkOutput(String name) {
    if (!outputs.contains(name)) {
      throw new IllegalArgumentException(
          "the model has no port or output `" + name + "`, but " + outputs);
    }
  }

  /**
   * The rules in a {@link RuleArchive}, with the options of the first, for the caller to close.
   *
   * @param published the time at which its tables must not have expired. With the clock's, a
   *     restart could refuse what has been serving.
   */
  public Model load(byte[] archive, Instant published) throws RefusedException {
    if (archive == null) {
      throw new RefusedException("a tombstone removes no rules; publish those that are to serve");
    }
    var content = new RuleArchive(archive);
    ModelSource source = first.withContent(content.text, content.files);
    try {
      return fitting(Model.load(source.withSpareTables().withLoadTime(published)));
    } catch (ModelException e) {
      throw new RefusedException(e.getMessage(), e);
    }
  }

  private Model fitting(Model model) throws RefusedException {
    try (var live = liveFirst()) {
      live.replace(model);
      // Events on a port that the job has no stream for would be lost.
      List<String> names = outputsOf(model);
      if (!Set.copyOf(names).equals(Set.copyOf(outputs))) {
        throw new RefusedException("the outputs would change from " + outputs + " to " + names);
      }
      return model;
    } catch (ModelException | RefusedException e) {
      model.close();
      throw e;
    }
  }

  /** Unless the first rules are shared, they are compiled again, and take no memory afterwards. */
  private synchronized LiveModel liveFirst() {
    if (shared != null) {
      return new LiveModel(shared);
    }
    try (Model model = loadFirst()) {
      return new LiveModel(model);
    }
  }

  private static ArrayList<String> outputsOf(Model model) {
    var names = new ArrayList<>(model.ports());
    names.addAll(model.outputs().keySet());
    return names;
  }
}
