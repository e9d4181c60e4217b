"""The words that errors are made of. Any other word in a server's message may be a name, a key or someone's text."""

from route_parity.core.vocabulary import API_WORDS

ERROR_WORDS = frozenset(
    """
    a about above accept accepted accepts access add additional after again against all allow allowed already also
    always an and another any api appear application apply applying are argument arr as assertion at attribute audio
    auth authentication authorization available back backend bad base be because been before begin beginning below
    between big blank blocked body bool both brings budget built but by byte bytes call callable called calls can
    cannot case char character characters chat check choice choices client closed code codec column compile completion
    completions concatenate config connect connection constraint contain contains context continue conversation
    convert core could count cpu crash crashed current data decode decoding defined deletes denied deserialize detail
    details dict dictionary did different do document does double down draft duplicate during each either element
    elements empty enable encode encoding end endpoint engine entity entry equal error errors exactly exceed exceeded
    exceeds exception exist expected expecting express extra fail failed fails failure false fault few fewer field
    fields filter final first float follow following for forbidden found from functions gateway generate generation
    get gets given got grammar greater had handle happen has have header here how http https illegal image images
    implemented in include incorrect infinity input inputs inputsequence insensitive instead int internal into invalid
    is it item iterable its jinja json key keys keyword known kwargs large larger last later latest least len length
    less limit limits line list literal load long longer loop lower malformed many mapping match may memory message
    metaschema method missing mode models more most multimodal multiple must named names nan need needs negative never
    no non nonetype now numbers objects of off on once one only open operand operation option or order other out
    outage output outside over overloaded own pairs parameter parity parse parsed parser parsing part parts pass
    passing payload per permission permitted please policy portions position positive possible pretrainedtokenizerbase
    process processing prompt property provide provided provider proxy query queued quota raise raised range rate
    reached read reason received recursion refused refuses reject rejected release reminder remove render rendered
    renderers rendering request requested requests require requires response responses result results retry return
    roles root route run runtime same schemas see send sent sequence sequences serializable serve served server
    service set sglang short should single size small so some something specified start status str streaming streams
    strings subscriptable such support supported supports surrogates syntax t take takes temperature template
    temporarily textencodeinput textinputsequence than that the their there these they this time timed timeout to
    token tokenization tokenizer tokens too top total traceback trailing transformers translated true try tuple turn
    twice two types unable unavailable undefined under unexpected unhashable union unique unknown unprocessable
    unrecognized unsupported up upstream usage use used using utf utils valid validate validating validation value
    values variable verify version video was we weightless went were what when where which while will with within
    without worker wrong yet you your zero
    """.split()  # noqa: SIM905
) | {part for word in API_WORDS for part in word.lower().lstrip("$").split("_")}
