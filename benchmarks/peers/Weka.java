// Scores a table with WEKA's seven evaluators, or fits J48 or SMO to it, and prints JSON.
//
//   java -cp /usr/share/java/weka.jar Weka.java rankers|j48|smo TABLE.csv
//
// The table has no header. A row is a patient's class (0 or 1), their weight and then their values.
import java.nio.file.*;
import java.util.*;
import weka.attributeSelection.*;
import weka.classifiers.Classifier;
import weka.core.*;

public class Weka {
    public static void main(String[] args) throws Exception {
        Instances data = read(args[1]);
        System.out.println(args[0].equals("rankers") ? rank(data) : classify(args[0], data));
    }

    static Instances read(String path) throws Exception {
        List<String> lines = Files.readAllLines(Path.of(path));
        int genes = lines.get(0).split(",").length - 2;
        FastVector attributes = new FastVector(), classes = new FastVector();
        for (int j = 0; j < genes; j++) attributes.addElement(new Attribute("g" + j));
        classes.addElement("good");
        classes.addElement("bad");
        attributes.addElement(new Attribute("class", classes));
        Instances data = new Instances("table", attributes, lines.size());
        data.setClassIndex(genes);
        for (String line : lines) {
            double[] cells = Arrays.stream(line.split(",")).mapToDouble(Double::parseDouble).toArray();
            double[] values = Arrays.copyOfRange(cells, 2, genes + 3);
            values[genes] = cells[0];
            data.add(new Instance(cells[1], values));
        }
        return data;
    }

    static String rank(Instances data) throws Exception {
        Map<String, ASEvaluation> evaluators = new TreeMap<>(Map.of(
            "information_gain", new InfoGainAttributeEval(),
            "gain_ratio", new GainRatioAttributeEval(),
            "symmetrical_uncertainty", new SymmetricalUncertAttributeEval(),
            "chi_square", new ChiSquaredAttributeEval(),
            "filtered", new FilteredAttributeEval(),
            "one_rule", new OneRAttributeEval(),
            "relief", new ReliefFAttributeEval()));
        StringJoiner scores = new StringJoiner(",", "{", "}");
        long nanoseconds = 0;
        for (var entry : evaluators.entrySet()) {
            double[] score = new double[data.classIndex()];
            long start = System.nanoTime();
            entry.getValue().buildEvaluator(data);
            for (int j = 0; j < score.length; j++) {
                score[j] = ((AttributeEvaluator) entry.getValue()).evaluateAttribute(j);
            }
            nanoseconds += System.nanoTime() - start;
            scores.add("\"" + entry.getKey() + "\":" + Arrays.toString(score));
        }
        return "{\"scores\":" + scores + ",\"folds\":" + Arrays.toString(oneRuleFolds(data))
            + ",\"seconds\":" + nanoseconds / 1e9 + "}";
    }

    // The fold of each patient in OneR's cross-validation, found by splitting their row numbers alike.
    static int[] oneRuleFolds(Instances data) {
        Instances numbered = new Instances(data);
        int[] folds = new int[data.numInstances()];
        for (int i = 0; i < folds.length; i++) numbered.instance(i).setValue(0, i);
        numbered.randomize(new Random(1));
        numbered.stratify(10);
        for (int fold = 0; fold < 10; fold++) {
            for (double row : numbered.testCV(10, fold).attributeToDoubleArray(0)) folds[(int) row] = fold;
        }
        return folds;
    }

    static String classify(String name, Instances data) throws Exception {
        Classifier model = name.equals("j48") ? new weka.classifiers.trees.J48() : new weka.classifiers.functions.SMO();
        model.buildClassifier(data);
        double[] probability = new double[data.numInstances()];
        for (int i = 0; i < probability.length; i++) probability[i] = model.distributionForInstance(data.instance(i))[1];
        return Arrays.toString(probability);
    }
}
